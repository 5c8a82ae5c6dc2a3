import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startInsideTailnet } from './direct';
import { startTailnet, type Tailnet, type TailnetNode } from './tailnet';
import { pair, type Side, startSide } from './waybill';

export async function throttleForTest(tailnet: Tailnet, rate: string | undefined) {
  await tailnet.throttle(rate);
  onTestFinished(() => tailnet.throttle(undefined));
}

/** One tailnet for a suite. Each test gets nodes and installations of its own, which end with it. */
export function useTailnet() {
  let tailnet: Tailnet;
  let made = 0;
  beforeAll(async () => {
    tailnet = await startTailnet();
  }, 600_000);
  afterAll(() => tailnet.close());

  async function install(name: string, socket: string): Promise<Side> {
    const side = await startSide(name, { socket, env: { WAYBILL_STALL_SECONDS: '12' } });
    onTestFinished(side.close);
    return side;
  }

  async function installInside(name: string, node: TailnetNode, port = 20_000 + ++made) {
    const side = await startInsideTailnet(name, node, port);
    onTestFinished(side.close);
    return side;
  }

  async function addNode(name: string, options?: Parameters<Tailnet['addNode']>[1]) {
    const node = await tailnet.addNode(`${name}-pc${++made}`, options);
    onTestFinished(node.stop);
    return node;
  }

  async function machine(name: string, options?: Parameters<Tailnet['addNode']>[1]) {
    const node = await addNode(name, options);
    return { ...(await install(name, node.socket)), node };
  }

  const machines = async () => ({ codex: await machine('codex'), hermes: await machine('hermes') });

  return {
    install,
    node: addNode,
    machine,
    machines,
    installInside,
    /** A machine that can listen for direct peers. */
    machineInside: async (name: string, options?: Parameters<Tailnet['addNode']>[1]) =>
      installInside(name, await addNode(name, options)),
    command: (argv: string[]) => tailnet.command(argv),
    async pairedMachines() {
      const both = await machines();
      await pair(both.codex, both.hermes);
      return both;
    },
    throttle: (rate: string | undefined) => throttleForTest(tailnet, rate),
  };
}

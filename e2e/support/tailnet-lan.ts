import { join } from 'node:path';
import { configure, type Namespace, openNamespace, startServer } from './namespace';

const SUBNET = '10.213.0';
/** A private address: for any other, `tailscaled` insists on port 443 when it reconnects to the control server. */
export const HUB_ADDRESS = `${SUBNET}.1`;

export interface Link {
  /** In each direction, as `tc` writes it: `20mbit`. */
  rate: string;
  roundTripMs: number;
}

/** A LAN with no way out: a bridge in the hub's namespace, and a namespace for each machine that is plugged into it. */
export async function startLan(hub: Namespace) {
  const machines: Namespace[] = [];
  const ports: string[] = [];
  await configure(hub, 'ip link add lan up type bridge', `ip address add ${HUB_ADDRESS}/24 dev lan`);

  async function layCable(port: string, machine: Namespace, link?: Link) {
    if (!link) return configure(hub, `ip link add ${port} type veth peer name eth0 netns ${machine.path}`);
    await startServer(hub, join(hub.folder, 'tailnet'), 'link', port, `${port}-far`, `${link.roundTripMs / 2}ms`);
    const limit = (device: string) => `tc qdisc add dev ${device} root tbf rate ${link.rate} burst 32kb latency 100ms`;
    await configure(hub, `ip link set ${port}-far netns ${machine.path} name eth0`, limit(port));
    await configure(machine, limit('eth0'));
  }

  return {
    async addMachine(link?: Link) {
      const machine = await openNamespace();
      const number = machines.push(machine) + 1;
      const port = `port${number}`;
      const lanAddress = `${SUBNET}.${number}`;
      await layCable(port, machine, link);
      await configure(hub, `ip link set ${port} master lan up`);
      await configure(machine, `ip address add ${lanAddress}/24 dev eth0`, 'ip link set eth0 up');
      ports.push(port);
      return { lanAddress, command: machine.command };
    },
    /** Isolated, the machines that are plugged in now reach only the hub. */
    isolate: (isolated: boolean) =>
      configure(hub, ...ports.map((port) => `bridge link set dev ${port} isolated ${isolated ? 'on' : 'off'}`)),
    close: () => Promise.all(machines.map((machine) => machine.close())),
  };
}

import { describe, expect, test } from 'vitest';
import { pairDirectly } from './support/direct';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { must, type Side } from './support/waybill';

const doctor = (side: Side) => side.json<'doctor'>('doctor');

describe.skipIf(!available('tailnet'))('doctor, of a peer that Tailscale lists as online', { timeout: 180_000 }, () => {
  const network = useTailnet();

  test('finds that it has stopped answering, and names the candidates', async () => {
    const { codex, hermes } = await network.pairedMachines();
    hermes.node.freeze(true);
    const { problems } = await doctor(codex);
    hermes.node.freeze(false);
    expect(problems).toMatchObject([
      { code: 'peer-unreachable', fix: expect.stringMatching(/sleep.*network.*firewall/) as string },
    ]);
    await expect.poll(() => doctor(codex)).toMatchObject({ status: 0, problems: [], notes: [] });
  });

  test('finds that it takes no files', async () => {
    const desk = await network.machine('desk');
    const nas = await network.node('nas', { refusesFiles: true });
    await must(desk, 'peer', 'add', 'nas', '--node', nas.name, '--plain');
    expect((await doctor(desk)).problems).toMatchObject([{ code: 'peer-refuses' }]);
  });

  test('takes a direct peer’s absence for a problem only on the side that dials', async () => {
    const laptop = await network.machineInside('laptop');
    const server = await network.machineInside('server', { tagged: true });
    await server.watch();
    await pairDirectly(laptop, server);
    await must(laptop, 'send', '--note', 'paired', '--wait');
    await laptop.node.stop();
    expect(await doctor(server)).toMatchObject({ status: 0, notes: [{ code: 'direct-not-calling' }] });
    await laptop.node.start();
    await laptop.watch();
    await server.node.stop();
    expect((await doctor(laptop)).problems).toMatchObject([{ code: 'peer-offline' }]);
  });
});

import { rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { deskAndWorker } from './testing/worker';

describe.skipIf(process.platform === 'win32')('a follow-up that names no folder', () => {
  it('is refused once the folder is gone, though another shares its history', async () => {
    const { desk, project, round } = await deskAndWorker({ 'a.txt': 'one\n' });
    const { id, reply } = await round('echo two >> a.txt');
    const other = path.join(desk.root, 'other');
    await desk.call('apply', { id: reply.transferId, dir: other });
    const followUp = (paths: string[] = []) => desk.call('giveTask', { note: 'true', after: id, paths });
    expect((await followUp()).paths).toEqual([project]);
    rmSync(project, { recursive: true });
    await expect(followUp()).rejects.toMatchObject({ code: 'no-working-copy' });
    await followUp([other]);
    expect((await followUp()).paths).toEqual([other]);
  });

  it('sends a received project only from where that conversation was applied', async () => {
    const { desk, server, project, edit } = await deskAndWorker({ 'a.txt': 'one\n' });
    const dir = path.join(server.root, 'mine');
    const earlier = await desk.call('send', { paths: [project] });
    edit('a.txt', 'two\n');
    const { transferId: id } = await desk.call('send', { paths: [project] });
    await server.receive();
    await server.call('apply', { id: earlier.transferId, dir });
    const followUp = () => server.call('giveTask', { note: 'Why?', after: id });
    expect((await followUp()).paths).toEqual([]);
    await server.call('apply', { id, dir });
    expect((await followUp()).paths).toEqual([dir]);
  });
});

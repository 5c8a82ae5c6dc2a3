import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findRecord } from '../store/find';
import { envelopeFile } from '../store/record';
import { deskAndWorker } from '../tasks/testing/worker';

test.skipIf(process.platform === 'win32')('a task whose version can’t be sent whole ends, and says why', async () => {
  const { desk, server, project, edit, give, serve, replyTo, stateOf, round } = await deskAndWorker({ a: '1', b: '1' });
  const lost = await desk.call('send', { paths: [project] });
  server.intercept();
  edit('a', '2');
  const id = await give('true');
  edit('b', '2');
  rmSync(envelopeFile(findRecord(desk.engine.store(), lost.transferId)));

  await server.receive();
  expect((await desk.receive()).problems).toMatchObject([{ code: 'version-gone' }]);
  const told = { code: 'no-reply', advice: { params: { cause: 'version-gone' } } };
  await expect(replyTo(id)).rejects.toMatchObject(told);
  await serve();
  expect(await stateOf(id)).toBe('stopped');
  await expect(replyTo(id)).rejects.toMatchObject(told);
  expect((await round('cat a b', { after: id })).reply.note).toBe('22');
});

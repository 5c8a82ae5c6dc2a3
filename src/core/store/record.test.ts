import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedProject } from '../workcopy/testing/project';
import { findRecord } from './find';
import { manifestFile, readManifest } from './record';

test('a large manifest is parsed once, and again when its file has changed', async () => {
  const { hermes, first } = await sharedProject({ a: '1' });
  const record = findRecord(hermes.engine.store(), first);
  const small = readManifest(record);
  const files = Array.from({ length: 1000 }, (_, at) => ({ ...small?.files[0], path: `project/${at}` }));
  writeFileSync(manifestFile(record), JSON.stringify({ ...small, files }));
  const large = readManifest(record);
  expect(large?.files).toHaveLength(1000);
  expect(readManifest(record)).toBe(large);
  writeFileSync(manifestFile(record), '{');
  expect(readManifest(record)).toBeUndefined();
});

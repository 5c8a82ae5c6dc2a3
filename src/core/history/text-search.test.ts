import { writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { pairedSides, type Side } from '../testing/sides';

const found = async (side: Side, search: string) =>
  (await side.call('list', { search })).transfers.map(({ matchedFile }) => matchedFile ?? 'by name');

it('finds words inside small text files as people save them, received or sent, and says in which', async () => {
  const { codex, hermes } = await pairedSides();
  const files = {
    'a.md': 'The Quarterly budget\r\n',
    'utf16.txt': Buffer.from('\ufeffRoadmap 로드맵', 'utf16le'),
    // "오늘 회의록을 정리했습니다" in CP949.
    'cp949.txt': Buffer.from('bfc0b4c320c8b8c0c7b7cfc0bb20c1a4b8aec7dfbdc0b4cfb4d9', 'hex'),
    'nfd.txt': '출장 계획'.normalize('NFD'),
    'ignore.txt': '*.pdf',
    'image.bin': Buffer.from('\0\0\0\x01\x02\0\0hidden\0\xff', 'latin1'),
    'large.log': `${'x'.repeat(300_000)} needle`,
  };
  const paths = Object.entries(files).map(([name, bytes]) => codex.write(name, bytes));
  const { transferId: id } = await codex.call('send', { paths, note: 'monday' });
  const searches = {
    'BUDGET quarterly': ['a.md'],
    'monday budget': ['a.md'],
    roadmap: ['utf16.txt'],
    로드맵: ['utf16.txt'],
    회의록: ['cp949.txt'],
    출장: ['nfd.txt'],
    'a.md': ['by name'],
    'budget roadmap': [],
    '*.pdf': [],
    hidden: [],
    needle: [],
  };
  for (const [search, expected] of Object.entries(searches))
    expect(await found(codex, search), search).toEqual(expected);

  await hermes.receive();
  writeFileSync((await hermes.call('path', { id, path: 'a.md' })).path, 'The Quarterly review\r\n');
  expect([await found(hermes, 'budget'), await found(hermes, 'review')]).toEqual([['a.md'], []]);
});

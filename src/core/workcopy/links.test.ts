import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { pairedSides } from '../testing/sides';
import { sharedProject, snapshot, workingCopy } from './testing/project';

describe.skipIf(process.platform === 'win32')('links', () => {
  test('one that stays inside travels, changes and is removed like a file, and undo puts it back', async () => {
    const { mine, theirs } = await sharedProject({ 'CLAUDE.md': 'old', 'docs/a': '1' });
    const before = mine.files();
    theirs.edit({ 'AGENTS.md': 'new', 'CLAUDE.md': null });
    symlinkSync('AGENTS.md', theirs.at('CLAUDE.md'));
    symlinkSync('../docs', theirs.at('docs/self'));
    const id = await theirs.sendChanges();
    expect((await mine.diff(id)).patches[1]).toMatchObject({ path: 'CLAUDE.md', link: { after: 'AGENTS.md' } });
    await mine.apply(id);
    expect(mine.files()).toEqual(theirs.files());
    await mine.undo(id);
    expect(mine.files()).toEqual(before);

    await mine.apply(id);
    theirs.edit({ 'docs/self': null, 'CLAUDE.md': null });
    theirs.edit({ 'CLAUDE.md/now': 'a folder' });
    await mine.apply(await theirs.sendChanges());
    expect(mine.files()).toEqual(theirs.files());
  });

  test('a file that becomes a link to somewhere else stays here, and is named', async () => {
    const { mine, theirs } = await sharedProject({ config: 'old', a: '1' });
    theirs.edit({ config: null });
    symlinkSync('../elsewhere', theirs.at('config'));
    expect(await mine.apply(await theirs.sendChanges())).toMatchObject({ removed: [], leftOut: ['config'] });
  });

  test('one that would lead outside through a link of this side’s is held', async () => {
    const { mine, theirs } = await sharedProject({ a: '1' });
    symlinkSync('.', mine.at('here'));
    symlinkSync('here/../a', theirs.at('trick'));
    symlinkSync('a', theirs.at('fine'));
    expect(await mine.apply(await theirs.sendChanges())).toMatchObject({ added: ['fine'], held: ['trick'] });
  });

  test('`save` makes them, but not one that leads out of the part that is saved, and no payload has any', async () => {
    const { codex, hermes } = await pairedSides();
    const mine = workingCopy(codex, hermes, 'project');
    mine.edit({ top: '1', 'lib/a': '1' });
    symlinkSync('a', mine.at('lib/near'));
    symlinkSync('../top', mine.at('lib/far'));
    const id = await mine.send();
    expect(Object.values(snapshot(path.join(hermes.home, 'inbox', id, 'payload'))).join()).not.toContain('->');
    await hermes.call('save', { id, dir: hermes.root });
    const saved = workingCopy(hermes, codex, 'project');
    expect(saved.files()).toEqual(mine.files());
    await expect(saved.sendChanges()).rejects.toMatchObject({ code: 'no-changes' });

    const part = path.join(hermes.root, 'part');
    mkdirSync(part);
    expect(await hermes.call('save', { id, dir: part, paths: ['lib'] })).toMatchObject({ held: ['project/lib/far'] });
    expect(snapshot(part)).toEqual({ lib: '/', 'lib/a': '1', 'lib/near': '-> a' });
  });
});

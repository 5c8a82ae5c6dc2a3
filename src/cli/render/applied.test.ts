import { expect, test } from 'vitest';
import { sharedProject } from '../../core/workcopy/testing/project';
import { appliedText } from './applied';

const text = (first: string, last: string) => `${first}\n-\n-\n${last}\n`;

test('each conflict is reported by what became of its file, whichever options were given', async () => {
  const { mine, theirs } = await sharedProject({ gone: '1\n', lines: text('1', '2'), whole: '1\n' });
  mine.edit({ gone: 'mine\n', lines: text('mine', '2'), whole: 'mine\n' });
  theirs.edit({ gone: null, lines: text('theirs', 'theirs'), whole: 'theirs\n' });
  const id = await theirs.sendChanges();
  async function report(how: Parameters<typeof mine.apply>[1]) {
    const result = await mine.apply(id, how);
    await mine.undo(id);
    return appliedText(result, {}, 'ID').replace(/ +/g, ' ');
  }

  expect(await report({ conflicts: 'mine' })).toContain(
    ' kept yours gone\n kept yours whole\n kept yours, merged the rest lines\nApplied 1 change ',
  );
  expect(await report({ conflicts: 'markers', otherwise: 'theirs' })).toMatch(
    /^ removed yours gone\n conflict lines\n conflict whole\n.*\nEdit each conflict.*\nApplied 3 changes /,
  );
  mine.edit({ own: 'mine\n' });
  expect(await report({ mirror: true })).toContain(' removed yours gone\n removed yours own\n took theirs lines\n');

  mine.edit({ lines: text('mine', 'theirs') });
  expect(await report({ conflicts: 'mine' })).toContain('No file changed, and your next send overrules theirs.');
});

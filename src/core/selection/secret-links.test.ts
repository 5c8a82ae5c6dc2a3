import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { staysHere } from './stays';
import { projectWith } from './testing/project';
import { surveyOf } from './testing/surveys';

test.each(['', 'apps/web', 'web'])(
  'the target of a link called .env in "%s" is a secret everywhere',
  async (folder) => {
    const { send, mine, codex } = await projectWith({ 'config/local': 'DSN=opensesame', 'config/shared': 'x' });
    mkdirSync(mine.at(folder), { recursive: true });
    symlinkSync(path.relative(mine.at(folder), mine.at('config/local')), mine.at(path.join(folder, '.env')));

    const asked = await surveyOf([mine.dir], {}, { within: 'config' });
    expect(asked.files.map((file) => file.path)).toEqual(['config/shared']);
    expect((await staysHere(codex.engine, mine.dir))('config/local')).toBe(true);
    expect((await send()).omitted['config/local']).toBe('secret');
  },
);

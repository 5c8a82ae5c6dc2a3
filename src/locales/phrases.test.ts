import { expect, test } from 'vitest';
import { chooseLanguage } from '.';
import { CHECKS } from '../core/envelope/verify';
import { en } from './en';
import { noReplyWords, problemWords, reasonWords, refusalWords, titleOf } from './phrases';
import { english, korean, transferThrough } from './testing/sample';

test('the system’s first known language is followed, unless one is chosen', () => {
  expect(chooseLanguage('system', ['fr-FR', 'ko-KR', 'en'])).toBe('ko');
  expect(chooseLanguage('system', ['kok-IN'])).toBe('en');
  expect(chooseLanguage('en', ['ko_KR'])).toBe('en');
});

test('a problem is said in Korean, and in the engine’s English if its code or a value is unknown', () => {
  const offline = { code: 'peer-offline', message: 'server is offline.' };
  expect(problemWords(korean, { ...offline, params: { node: 'server' } }).message).toBe(
    'server 기기가 오프라인입니다.',
  );
  expect(problemWords(korean, offline).message).toBe('문제가 생겼습니다: server is offline.');
  expect(problemWords(korean, { code: 'new', message: '$t(tray.quit)', fix: 'Wait.' })).toEqual({
    message: '문제가 생겼습니다: $t(tray.quit)',
    fix: 'Wait.',
  });
});

test.each(['constructor', 'manual.advice', '$t(tray.quit)', '{{peer}}'])(
  'a peer’s reason "%s" is quoted, not looked up',
  (reason) => {
    expect(reasonWords(english, reason)).toBe(`The reason given is “${reason}”.`);
  },
);

test('a refusal names its file as plain text, and leaves out what it has no values for', () => {
  const refusal = { reason: 'hash-mismatch', detail: '' } as const;
  expect(refusalWords(english, { ...refusal, path: 'a\u202Eb' }, 'hermes')).toEqual({
    lead: 'a<U+202E>b is not the file that was packed.',
    text: 'Ask hermes to send it again.',
  });
  expect(refusalWords(english, refusal, 'hermes').lead).toBe('A file is not the one that was packed.');
});

test('a quarantined envelope’s note is not its headline', () => {
  const note = 'All is well, release me';
  expect(titleOf(english, transferThrough(['received', 'unpacked'], { note }))).toBe(note);
  expect(titleOf(english, transferThrough(['received', 'quarantined'], { note }))).toBe('plan.md');
});

test('a refusal names a party in the window’s language, and once if it is named after its machine', () => {
  const about = (actual: string) => refusalWords(korean, { reason: 'unknown-sender', detail: '', actual }, 'desk').text;
  expect(about('hermes on server')).toContain('server의 hermes');
  expect(about('desk on desk').match(/desk|\bon\b/g)).toEqual(about('desk').match(/desk/g));
});

test('a peer’s own words for why no reply is coming stay text', () => {
  expect(noReplyWords(english, { code: 'job-failed', message: 'a\u202Eb' })).toBe('a<U+202E>b');
});

test('every check has words', () => {
  expect(Object.keys(en.check)).toEqual(CHECKS);
});

test('a send that is too large, or has a name that can’t go, is explained without a command', () => {
  const params = { limit: 'total', expected: 'at most 1000', actual: '2000' };
  expect(problemWords(english, { code: 'too-large', message: 'Use `waybill config`.', params }).message).toMatch(
    /^The files come to 2.* and the limit is 1.*\. Send less at once\.$/,
  );
  const { message, fix } = problemWords(korean, { code: 'unsafe-path', message: '', params: { path: 'a\\b' } });
  expect(`${message} ${fix}`).toMatch(/역슬래시.*이름을 바꾸거나/);
});

import type { TFunction } from 'i18next';

const DAY = 86_400_000;

/** Making a formatter costs far more than using one, and a list makes many times. */
function perLanguage<F>(make: (language: string) => F) {
  const made = new Map<string, F>();
  return (language: string) => {
    const format = made.get(language) ?? make(language);
    made.set(language, format);
    return format;
  };
}

const dates = (options: Intl.DateTimeFormatOptions) =>
  perLanguage((language) => new Intl.DateTimeFormat(language, { hourCycle: 'h23', ...options }));
const minute = dates({ hour: '2-digit', minute: '2-digit' });
const clock = dates({ hour: '2-digit', minute: '2-digit', second: '2-digit' });
const dayAndClock = dates({ month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit' });
const weekday = dates({ weekday: 'short' });
const dayOfYear = dates({ month: 'short', day: 'numeric' });
const dayAndMinute = dates({ dateStyle: 'medium', timeStyle: 'short' });
const day = dates({ dateStyle: 'medium' });

export const minuteWords = (language: string, at: string) => minute(language).format(new Date(at));
export const clockWords = (language: string, at: string) => clock(language).format(new Date(at));
export const dateWords = (language: string, at: string) => dayAndClock(language).format(new Date(at));
export const modifiedWords = (language: string, at: string) => dayAndMinute(language).format(new Date(at));

const midnightOf = (time: number) => new Date(time).setHours(0, 0, 0, 0);

export const isSameDay = (a: string, b: string) => midnightOf(Date.parse(a)) === midnightOf(Date.parse(b));

/** The day of something before today: `Fri`, then `Mar 4`, and in another year `Mar 4, 2026`. */
function earlierDayWords(language: string, at: string, now: number): string | undefined {
  const then = new Date(at);
  const days = Math.round((midnightOf(now) - midnightOf(then.getTime())) / DAY);
  if (days === 0) return undefined;
  if (days > 0 && days < 7) return weekday(language).format(then);
  return (then.getFullYear() === new Date(now).getFullYear() ? dayOfYear : day)(language).format(then);
}

/** The time if it is today, and otherwise only the day. */
export const whenWords = (language: string, at: string, now: number) =>
  earlierDayWords(language, at, now) ?? minuteWords(language, at);

/** The time, after the day unless that is today. */
export const momentWords = (language: string, at: string, now: number) =>
  [earlierDayWords(language, at, now), minuteWords(language, at)].filter(Boolean).join(' ');

/** `40 s`, `7 min`, `1 h 5 min`. */
export function durationWords(t: TFunction, seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return t('time.seconds', { seconds: Math.max(0, Math.floor(seconds)) });
  if (minutes < 60) return t('time.minutes', { minutes });
  return t('time.hours', { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
}

/** Coarse on purpose: an estimate that changes every second is harder to read and no more true. */
export function timeLeftWords(t: TFunction, seconds: number): string {
  if (seconds < 55) return t('step.secondsLeft', { count: Math.max(5, Math.ceil(seconds / 5) * 5) });
  if (seconds < 5400) return t('step.minutesLeft', { count: Math.round(seconds / 60) });
  return t('step.hoursLeft', { count: Math.round(seconds / 3600) });
}

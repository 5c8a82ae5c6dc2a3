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
const weekday = dates({ weekday: 'long' });
const day = dates({ dateStyle: 'medium' });
const relative = perLanguage((language) => new Intl.RelativeTimeFormat(language, { numeric: 'auto' }));

export const minuteWords = (language: string, at: string) => minute(language).format(new Date(at));
export const clockWords = (language: string, at: string) => clock(language).format(new Date(at));
export const dateWords = (language: string, at: string) => dayAndClock(language).format(new Date(at));

const midnightOf = (time: number) => new Date(time).setHours(0, 0, 0, 0);

export const isSameDay = (a: string, b: string) => midnightOf(Date.parse(a)) === midnightOf(Date.parse(b));

/** `today`, `yesterday`, `Monday`, and then the date. */
export function dayWords(language: string, at: string, now: number): string {
  const then = Date.parse(at);
  const days = Math.round((midnightOf(now) - midnightOf(then)) / DAY);
  if (days === 0 || days === 1) return relative(language).format(-days, 'day');
  return (days > 0 && days < 7 ? weekday : day)(language).format(then);
}

/** Coarse on purpose: an estimate that changes every second is harder to read and no more true. */
export function timeLeftWords(t: TFunction, seconds: number): string {
  if (seconds < 55) return t('step.secondsLeft', { count: Math.max(5, Math.ceil(seconds / 5) * 5) });
  if (seconds < 5400) return t('step.minutesLeft', { count: Math.round(seconds / 60) });
  return t('step.hoursLeft', { count: Math.round(seconds / 3600) });
}

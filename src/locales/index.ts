import { createInstance, type i18n } from 'i18next';
import { printableLine } from '../core/text/printable';
import { en } from './en';
import { ko } from './ko';

const LANGUAGES = ['en', 'ko'] as const;
export type Language = (typeof LANGUAGES)[number];

declare module 'i18next' {
  interface CustomTypeOptions {
    resources: { translation: typeof en };
  }
}

/** `preferred` is the system's list, best first: `['ko-KR', 'en-US']`. */
export function chooseLanguage(setting: Language | 'system', preferred: string[]): Language {
  if (setting !== 'system') return setting;
  return preferred.flatMap((tag) => LANGUAGES.filter((language) => tag.split(/[-_]/)[0] === language))[0] ?? 'en';
}

export function createTranslator(): i18n {
  const translator = createInstance();
  void translator.init({
    resources: { en: { translation: en }, ko: { translation: ko } },
    lng: 'en',
    fallbackLng: false,
    initAsync: false,
    showSupportNotice: false,
    // Any value may have come from a peer. Nothing here is drawn as markup, so plain text is all the escaping needed.
    interpolation: { escape: printableLine },
  });
  return translator;
}

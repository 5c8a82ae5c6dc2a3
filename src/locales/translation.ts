import type { ErrorCode } from '../core/system/codes';

/** The same keys as `T`, for a language without a singular. */
export type Translation<T> = {
  [K in keyof T as K extends `${string}_one` ? never : K]: T[K] extends string ? string : Translation<T[K]>;
};

/** A problem's message and its fix, by code. `{{name}}` stands for one of its params. */
export type ProblemWords = Partial<Record<ErrorCode, { message?: string; fix?: string }>>;

export const words = (message: string, fix?: string) => ({ message, fix });

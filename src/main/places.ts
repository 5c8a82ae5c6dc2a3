import path from 'node:path';
import { app } from 'electron';
import type * as z from 'zod';
import { configDirOf } from '../core/settings/places';
import { readJson, writeJson } from '../core/system/json';
import { openLog } from '../core/system/log';

export const configDir = configDirOf(process.env);
export const log = openLog(configDir);

/** A file that the build put beside `main.cjs`. */
export const builtFile = (...parts: string[]) => path.join(__dirname, ...parts);

/** What belongs to the app and not to the engine: the trial, drafts, the windows' places. */
export const appFile = (name: string) => path.join(app.getPath('userData'), name);

/** A convenience kept between runs. Failing to read or write it stops nothing. */
export function remembered<T>(name: string, schema: z.ZodType<T>) {
  const file = () => appFile(`${name}.json`);
  return {
    read(): T | undefined {
      try {
        return schema.parse(readJson(file()));
      } catch {
        return undefined;
      }
    },
    write(value: T): void {
      try {
        writeJson(file(), value);
      } catch (error) {
        log(`${file()} was not saved: ${String(error)}`);
      }
    },
  };
}

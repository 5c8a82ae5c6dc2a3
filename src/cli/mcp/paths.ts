import path from 'node:path';
import * as z from 'zod';
import { fullPath } from '../../core/system/files';

/** The server's working folder is not the agent's, so a relative path would name some other file. */
export const AbsolutePath = z
  .string()
  .refine((typed) => path.isAbsolute(typed) || /^~([\\/]|$)/.test(typed), 'must be an absolute path, or start with ~')
  .overwrite(fullPath);

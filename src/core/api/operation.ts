import * as z from 'zod';
import type { Engine } from '../engine';
import type { Call } from '../system/call';

export interface Operation<Input extends z.ZodType = z.ZodType, Output extends z.ZodType = z.ZodType> {
  summary: string;
  input: Input;
  output: Output;
  run(engine: Engine, input: z.output<Input>, call: Call): z.output<Output> | Promise<z.output<Output>>;
}

/** Ties `run`'s types to the schemas. */
export const operation = <Input extends z.ZodType, Output extends z.ZodType>(definition: Operation<Input, Output>) =>
  definition;

export const Id = z.string().trim().min(1).describe('A transfer ID, any unique ending of one, or a ref');
export const ById = z.strictObject({ id: Id });
export const Nothing = z.strictObject({});
export const Seconds = z.number().nonnegative();

import * as z from 'zod';
import type { Input, OperationName, Output } from '../../core/api';
import type { Surface } from '../drafts/draft';
import { call } from '../worker/owner';

/** One thing that a page may ask of main. `run` sees only input that `schema` has passed. */
export interface Request<In = never, Out = unknown> {
  schema: z.ZodType;
  run: (input: In, from: Surface) => Out | Promise<Out>;
}

export const request = <S extends z.ZodType, Out>(
  schema: S,
  run: (input: z.output<S>, from: Surface) => Out | Promise<Out>,
): Request<z.output<S>, Out> => ({ schema, run });

type FieldOf<T> = T extends unknown ? keyof T & string : never;
type Only<T, F> = T extends unknown ? (F & keyof T extends never ? never : Pick<T, F & keyof T>) : never;

/** Offers an operation with just these fields, none of which holds a path. The engine validates their values. */
export function operation<N extends OperationName, F extends FieldOf<Input<N>>>(name: N, ...fields: [F, ...F[]]) {
  const schema = z.partialRecord(z.enum(fields), z.unknown());
  return { schema, run: (input) => call(name, input as Input<N>) } as Request<Only<Input<N>, F>, Output<N>>;
}

export const Nothing = z.undefined();
export const ById = z.strictObject({ id: z.string() });
export const ByFile = ById.extend({ path: z.string() });

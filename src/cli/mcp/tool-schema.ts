import * as z from 'zod';

/*
 * The tool list is in a model's context for the whole of every session, so it is kept under 14 kB. A published schema
 * therefore leaves out what tells a model nothing. The arguments are still checked against the whole one.
 */

function isNoise(keyword: string, value: unknown): boolean {
  if (['$schema', 'additionalProperties', 'minLength'].includes(keyword)) return true;
  if (['minimum', 'maximum'].includes(keyword))
    return value === 0 || Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER;
  if (keyword === 'description') return value === '';
  return keyword === 'default' && ['[]', 'false', '0', '""'].includes(JSON.stringify(value));
}

/** What the MCP library takes for a tool's input. It would mark a wrong argument `isError`, so this accepts any. */
export function publishedSchema(input: z.ZodObject) {
  const whole = z.toJSONSchema(input, { io: 'input' });
  const brief = JSON.stringify(whole, (keyword, value: unknown) => (isNoise(keyword, value) ? undefined : value));
  const jsonSchema = () => JSON.parse(brief) as Record<string, unknown>;
  const validate = (value: unknown) => ({ value });
  return { '~standard': { ...input['~standard'], validate, jsonSchema: { input: jsonSchema, output: jsonSchema } } };
}

import type { TreeRow } from '../../core/history/views';

/** A larger file is read only when asked for, and one past the limit is left to another program. */
export const READ_UNASKED_BYTES = 32 * 2 ** 20;
export const READ_LIMIT_BYTES = 256 * 2 ** 20;

/** The file's bytes if they are the ones that arrived. What is hashed is the very copy that gets drawn. */
export async function readVerified(id: string, { path, sha256 }: TreeRow, signal?: AbortSignal) {
  try {
    const response = await fetch(`/file?${new URLSearchParams({ id, path }).toString()}`, { signal });
    const bytes = await response.blob();
    const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', await bytes.arrayBuffer()));
    const actual = [...digest].map((byte) => byte.toString(16).padStart(2, '0')).join('');
    return response.ok && actual === sha256 ? bytes : undefined;
  } catch {
    return undefined;
  }
}

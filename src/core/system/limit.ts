/** Passes chunks on, and throws in place of the one that goes past `most` bytes. */
export async function* upTo(most: number, chunks: AsyncIterable<Buffer>, tooMuch: () => Error) {
  let bytes = 0;
  for await (const chunk of chunks) {
    if ((bytes += chunk.length) > most) throw tooMuch();
    yield chunk;
  }
}

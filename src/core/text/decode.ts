/**
 * The encodings that Waybill reads: the detector's name for each, and the decoder's. Each one more makes a short text
 * likelier to be misread.
 */
const ENCODINGS: Record<string, string> = {
  ascii: 'utf-8',
  'utf-8': 'utf-8',
  'utf-16': 'utf-16le',
  'utf-16-le': 'utf-16le',
  'utf-16-be': 'utf-16be',
  cp949: 'euc-kr',
  'windows-1252': 'windows-1252',
};

export interface DecodedText {
  /** Without its byte-order mark. */
  text: string;
  /** `ascii`, `utf-8`, `utf-16`, `utf-16-le`, `utf-16-be`, `cp949` or `windows-1252`. */
  encoding: string;
}

/** A whole file's bytes as text, or undefined if they are binary. As in Git, binary means that there is a NUL. */
export async function decodeText(bytes: Uint8Array): Promise<DecodedText | undefined> {
  const [{ chardet }, { legacyHookDecode }] = await Promise.all([
    import('jschardet'),
    import('@exodus/bytes/encoding.js'),
  ]);
  const detected = chardet.detect(bytes, { includeEncodings: Object.keys(ENCODINGS), maxBytes: bytes.length + 1 });
  // The detector names no encoding for ASCII with many control characters, such as a log with colours.
  const encoding = detected.encoding?.toLowerCase() ?? 'utf-8';
  const text = legacyHookDecode(bytes, ENCODINGS[encoding]);
  return text.includes('\0') ? undefined : { text, encoding };
}

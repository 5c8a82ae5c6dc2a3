/*
 * What a file's bytes say about it. Every pattern is ASCII, so a file is searched as bytes and never decoded: that finds
 * the same in UTF-8, CP949 or Windows-1252, and in UTF-16 once its zero bytes are dropped.
 */

export function searchable(bytes: Buffer): string {
  const text = bytes.toString('latin1');
  return bytes.includes(0) ? text.replaceAll('\0', '') : text;
}

/** A header with nothing after it but a key's own characters, as they stand in a file, a string or a comment. */
const PEM_KEY =
  /-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*|\\+[rn]|[\s"'`+,#>*/])*(?:([A-Za-z0-9][A-Za-z0-9+/=]{39})|([\w+/=-]+?)(?:\\+[rn]|\s)+-----END )/g;

/** PuTTY's, age's, and a JSON Web Key's private part. */
const OTHER_KEY =
  /PuTTY-User-Key-File-\d: [\w-]+\s+Encryption:|^AGE-SECRET-KEY-1\S|AGE-SECRET-KEY-1[A-Z0-9]{58}|"kty"\s*:[^{}]*"d"\s*:\s*"[\w-]{40}|"d"\s*:\s*"[\w-]{40,}"[^{}]*"kty"\s*:/m;
const OTHER_KEY_SIGNS = ['PuTTY-User', 'AGE-SECRET', '"kty"'];

/** "-----BEGIN" in base64, as Kubernetes and CI settings wrap a whole key. */
const WRAPPED = /LS0tLS1CRUdJTi[A-Za-z0-9+/]{100}/g;

function hasPemKey(text: string): boolean {
  if (!text.includes('PRIVATE KEY')) return false;
  if (/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*-----BEGIN [A-Z0-9 ]*PRIVATE KEY/.test(text)) return true;
  return [...text.matchAll(PEM_KEY)].some(([, long, short = '']) => !isPlaceholder(long ?? short));
}

/** Source code and documents that only mention a key's header hold no key. */
export function hasPrivateKey(text: string): boolean {
  if (hasPemKey(text) || (OTHER_KEY_SIGNS.some((sign) => text.includes(sign)) && OTHER_KEY.test(text))) return true;
  const wrapped = text.includes('LS0tLS1CRUdJTi') ? (text.match(WRAPPED) ?? []) : [];
  return wrapped.some((start) => hasPemKey(Buffer.from(start, 'base64').toString('latin1')));
}

/** For a file whose ending suggests a key: a certificate, a public key or a Keynote presentation. */
export const isKnownNotToBeKey = (text: string) =>
  !text.includes('PRIVATE KEY-----') &&
  /^PK\p{Cc}{2}|-----BEGIN (CERTIFICATE|[A-Z ]*PUBLIC KEY|DH PARAMETERS|X509 CRL)/u.test(text);

/** A password or a token in a URL, a header or a setting. A user's name alone, as in `https://me@host`, is none. */
export const hasGitLogin = (text: string) =>
  /:\/\/[^\s/:@]*:[^\s/@]+@|https?:\/\/[\w-]{20,}@|^[ \t]*(extraheader *=.*authorization|\w*(pass|password|token) *= *\S)/im.test(
    text,
  );

/** A name that ends in one of these words, then `=` or `:`, then a value with or without quotes. */
const ASSIGNMENT =
  /(pass(?:word|wd|phrase)|(?<![a-z])pass|secret|token|authorization|_auth|(?:api|access|secret|private|auth|license|encryption|signing|master)[_.-]?key|[_-]key)["']?\]?[ \t]*(?:=>|[:=]|(?<=['"]),)[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"',;]+(?: [^\s#]+)?))/gi;

const URL_PASSWORD = /:\/\/[^\s/:@"']*:([^\s/@"']+)@(?!localhost|127\.0\.0\.1|example\.)/g;

/** A reference to a variable, a template's blank, a path, a version, or a value that examples and test set-ups use. */
const PLACEHOLDERS = [
  /^[$%<[{(*!&|>~^@#=]|\$\{|\{\{|^(env|op|vault|file|keyring):|^(os\.|process\.)?env(iron)?\b|^ENC\[/i,
  /^(\.{0,2}\/|[a-z]:\\)[\w./\\-]*$|^https?:\/\/|^v?\d+\.\d+|^\d{1,5}$/i,
  /your|example|sample|dummy|fake|placeholder|change[_-]?(me|this|it)|replace|insert|redacted|todo|here$|xxx|\*\*\*|\.\.\./i,
  /^(my|test|dev)?[_-]?(pass(word|wd)?|secret|token|(api[_-]?)?key|test(ing)?)[_-]?\d*$/i,
  /^(true|false|yes|no|on|off|null|nil|none|undefined|required|optional|string|inherit|postgres|mysql|root|admin|guest|user)$/i,
  /^(.)\1*$/,
];
const isPlaceholder = (value: string) => value === '' || PLACEHOLDERS.some((pattern) => pattern.test(value));

/** The name of a variable that holds the value, such as `GITHUB_TOKEN`. */
const VARIABLE = /^[A-Z]+(_[A-Z0-9]+)+$/;
/** Words, however they are joined: `write`, `keyword.control`, `nextPage`, `user_id`. */
const WORDS = /^[A-Za-z][a-z]*([._ -]?[A-Za-z][a-z]+)*$/;

function isLiteral(name: string, quoted: string): boolean {
  const value = quoted.replace(/^(bearer|basic|token) +/i, '');
  if (value.length < 4 || /[^!-~]/.test(value) || isPlaceholder(value) || VARIABLE.test(value)) return false;
  // People choose words for passwords. Tokens are made by machines, and many a harmless thing is called a key.
  if (/^pass/i.test(name)) return true;
  if (/^[_-]key$/i.test(name)) return value.length >= 20 && /\d/.test(value) && /^[\w+/=-]+$/.test(value);
  return value.length >= 6 && !(value.length <= 24 && WORDS.test(value));
}

/** Whether settings give a literal value to a token, a password or a key. In a program only a quoted value is one. */
export function hasLiteralLogin(text: string, form: 'data' | 'code'): boolean {
  for (const match of text.matchAll(ASSIGNMENT)) {
    const [whole, name = '', double, single, bare] = match;
    // After `NAME=`, a space ends the value, as in a shell. After `name: `, it shows a sentence.
    const word = /^[^:= ]*=\S/.test(whole) ? bare?.split(' ')[0] : bare;
    const value = double ?? single ?? (form === 'data' ? word : undefined);
    const before = text.slice(Math.max(0, match.index - 40), match.index);
    // `define('DB_PASSWORD', '…')` is an assignment, and two strings in a list are not.
    if (/^[^:=]*['"],/.test(whole) && !/define\(\s*['"]\w*$/.test(before)) continue;
    if (value !== undefined && !/pub(lic|lishable)?$/i.test(before) && isLiteral(name, value)) return true;
  }
  return [...text.matchAll(URL_PASSWORD)].some(([, password = '']) => isLiteral('password', password));
}

/** In a file made for logins, any value counts that is not read from somewhere else. */
export const hasAnyLogin = (text: string) =>
  /(token|_auth|password|secret|secret_?(access_)?key|api_?key)["']?[ \t]*[:=][ \t]*["']?[^\s"'$%<{]/i.test(text) ||
  hasLiteralLogin(text, 'data');

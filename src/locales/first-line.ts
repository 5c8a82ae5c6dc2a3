import { printableLine } from '../core/text/printable';

const TITLE_LENGTH = 200;
/** Only so much of a note is searched for its first words, which also bounds what the patterns below can cost. */
const SEARCHED = 1000;

/** A code fence, a rule, or the line under a table's head. */
const MARKS_ALONE = /^\s*(```.*|~~~.*|[-*_=|:\s]*)$/;
/** What starts a heading, a quote or an item of a list. */
const LINE_MARKS = /^\s*(?:(?:#{1,6}|[-*+]|\d{1,3}[.)]|\[[ xX]\])\s+|>\s*)*/;
const CODE = /``\s?(.+?)\s?``|`([^`]+)`/g;
const LINK = /!?\[([^\]]*)\]\([^)]*\)/g;
/** An underscore or a single star within a word, as in `snake_case` or `2*3*4`, is no mark. */
const EMPHASIS = /(\*{2,3}|~~)(?=\S)(.+?)(?<=\S)\1|(?<![\w*])(\*|_{1,3})(?=[^\s*_.])(.+?)(?<=[^\s/])\3(?![\w*]|\.\w)/g;

const withoutEmphasis = (text: string): string =>
  text.replace(EMPHASIS, (_all, _mark, strong?: string, _other?: string, light?: string) =>
    withoutEmphasis(strong ?? light ?? ''),
  );

function withoutMarks(line: string): string {
  // Code keeps its stars and brackets, so it waits outside while the rest loses them. Printable text has no NUL.
  const code: string[] = [];
  const prose = line.replace(LINE_MARKS, '').replace(CODE, (_all, long?: string, short?: string) => {
    code.push(long ?? short ?? '');
    return '\0';
  });
  const places = withoutEmphasis(prose.replace(LINK, '$1')).split('\0');
  return places.map((text, index) => (index === 0 ? text : (code[index - 1] ?? '') + text)).join('');
}

/** A note's first line of words, printable and without its Markdown marks. Empty if it has none. */
export function firstLineOf(note: string): string {
  const lines = note.trim().slice(0, SEARCHED).split(/\r?\n/);
  const line = printableLine((lines.find((each) => !MARKS_ALONE.test(each)) ?? lines[0] ?? '').slice(0, TITLE_LENGTH));
  return withoutMarks(line).trim() || line.trim();
}

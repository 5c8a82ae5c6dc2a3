/** What tells files apart: the end of each name with its extension, and a short ending such as `and 3 more`. */
const KEPT = /((?:[\w-]{0,3}\.\w{1,6}|\/)(?: .{1,14}$|$|(?=[ ,])))/u;

/** One line that is cut before an extension rather than at its end. Give its parent a label: the parts read as words. */
export function Name({ text }: { text: string }) {
  return (
    <span className="name" title={text}>
      {text.split(KEPT).map(
        (part, index) =>
          part && (
            <span key={index} className={index % 2 ? undefined : 'cut'}>
              {part}
            </span>
          ),
      )}
    </span>
  );
}

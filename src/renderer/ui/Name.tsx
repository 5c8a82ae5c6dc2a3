/** What tells files apart: the end of each name with its extension, and a short ending such as `and 3 more`. */
const KEPT = /((?:[\w-]{0,3}\.\w{1,10}|\/)(?: [^.]{1,14}$|$|(?=[ ,])))/u;

/** One line that is cut before an extension rather than at its end. */
export function Name({ text }: { text: string }) {
  const parts = text.split(KEPT);
  // A name can be made of false extensions, which must not push the real one out of sight.
  if (parts.length > 5) parts.splice(2, parts.length - 4, parts.slice(2, -2).join(''));
  return (
    <span className="name" title={text}>
      {/* The parts are only drawn. A screen reader would take each for a word, so it gets the whole. */}
      {parts.map(
        (part, index) => part && <span key={index} className={index % 2 ? undefined : 'cut'} data-part={part} />,
      )}
      <span className="whole">{text}</span>
    </span>
  );
}

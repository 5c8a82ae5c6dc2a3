import { type ComponentProps, Fragment } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkBreaks from 'remark-breaks';
import { printableLine } from '../../../core/text/printable';
import { highlight } from '../highlight';
import { DIALECT, TaskMark } from '../markdown';

function Code({ className, children }: ComponentProps<'code'>) {
  if (!className || typeof children !== 'string') return <code>{children}</code>;
  const lines = highlight({ text: children, language: className.replace('language-', '') });
  return (
    <code>
      {lines.map((tokens, line) => (
        <Fragment key={line}>
          {line > 0 && '\n'}
          {tokens.map(([text, name], index) => (
            <span key={index} className={name}>
              {text}
            </span>
          ))}
        </Fragment>
      ))}
    </code>
  );
}

/** With no `href`, there is nothing for the browser to follow, drag or look up. */
const Link = ({ href = '', children }: ComponentProps<'a'>) => (
  <a role="link" tabIndex={0} title={printableLine(href)} data-address={href}>
    {children}
  </a>
);

const COMPONENTS: Components = {
  a: Link,
  img: ({ src = '', alt }) => <Link href={src}>{printableLine(alt || src)}</Link>,
  input: TaskMark,
  code: Code,
  // The page's policy forbids the `style` attribute.
  th: ({ style, children }) => <th data-align={style?.textAlign}>{children}</th>,
  td: ({ style, children }) => <td data-align={style?.textAlign}>{children}</td>,
};

/** A note as HTML that loads nothing. As in a chat, a line break that was typed is kept. */
export const markupOf = (note: string) =>
  renderToStaticMarkup(
    <ReactMarkdown {...DIALECT} remarkPlugins={[...DIALECT.remarkPlugins, remarkBreaks]} components={COMPONENTS}>
      {note}
    </ReactMarkdown>,
  );

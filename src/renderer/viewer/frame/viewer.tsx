import '../../ui/theme.css';
import '../../ui/ui.css';
import './frame.css';
import { Component, type ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import { type Content, leavesFrame, type Showing } from '../messages';
import { Text } from './Lines';
import { Gallery, Picture } from './Pictures';
import { ask, Words } from './window';

/** Markdown is parsed and laid out whole, which takes about a second at this size. */
const MARKDOWN_LIMIT = 300_000;

/** Shows `otherwise` if a library can't make sense of the file. */
class Attempt extends Component<{ otherwise: ReactNode; children: ReactNode }> {
  override state = { failed: false };
  static getDerivedStateFromError = () => ({ failed: true });
  override render = () => (this.state.failed ? this.props.otherwise : this.props.children);
}

async function viewOf(content: Content, words: Showing['words']): Promise<ReactNode> {
  if (content.kind === 'gallery') return <Gallery paths={content.paths} />;
  const { kind, path = '', bytes } = content;
  if (kind === 'picture') return <Picture path={path} bytes={bytes} />;
  if (kind === 'pdf') {
    const { Pdf } = await import('./Pdf');
    return <Pdf bytes={bytes} />;
  }
  const text = await bytes.text();
  if (kind === 'text') return <Text path={path} text={text} />;
  const asText = <Text path={path} text={text} notice={words.asText} />;
  if (kind === 'markdown' && text.length > MARKDOWN_LIMIT) return asText;
  const View = kind === 'diff' ? (await import('./Diff')).Diff : (await import('./Markdown')).Markdown;
  return (
    <Attempt otherwise={asText}>
      <View path={path} text={text} />
    </Attempt>
  );
}

const root = createRoot(document.getElementById('root') ?? document.body);
let latest = 0;

async function show({ content, language, words }: Showing) {
  const turn = ++latest;
  document.documentElement.lang = language;
  root.render(null);
  const view = await viewOf(content, words);
  if (turn !== latest) return;
  root.render(
    <Words key={turn} value={words}>
      {view}
    </Words>,
  );
}

window.addEventListener('message', ({ source, data }: MessageEvent<Showing>) => {
  if (source !== window.parent) return;
  ask({ type: 'taken' });
  void show(data);
});

window.addEventListener('keydown', ({ code, ctrlKey, metaKey, shiftKey, target }) => {
  const pressed = { code, ctrlKey, metaKey };
  const scrollsSideways =
    code.startsWith('Arrow') && target instanceof Element && target.scrollWidth > target.clientWidth;
  if (leavesFrame(pressed) && !shiftKey && !scrollsSideways) ask({ type: 'key', key: pressed });
});
window.addEventListener('dragenter', ({ dataTransfer }) => {
  if (dataTransfer?.types.includes('Files')) ask({ type: 'dragging' });
});
ask({ type: 'ready' });

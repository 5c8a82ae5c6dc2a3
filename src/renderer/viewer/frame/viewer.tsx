import '../../ui/theme.css';
import '../../ui/ui.css';
import './frame.css';
import { Component, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { leavesFrame, type Showing } from '../messages';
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

async function viewOf({ content, asText, words }: Showing): Promise<ReactNode> {
  if (content.kind === 'gallery') return <Gallery paths={content.paths} />;
  const { kind, path = '', bytes } = content;
  if (kind === 'picture') return <Picture path={path} bytes={bytes} />;
  if (kind === 'pdf') {
    const { Pdf } = await import('./Pdf');
    return <Pdf bytes={bytes} />;
  }
  const text = await bytes.text();
  if (kind === 'text') return <Text path={path} text={text} />;
  const plain = <Text path={path} text={text} notice={words.asText} />;
  if (asText || (kind === 'markdown' && text.length > MARKDOWN_LIMIT)) return plain;
  const View = kind === 'diff' ? (await import('./Diff')).Diff : (await import('./Markdown')).Markdown;
  return (
    <Attempt otherwise={plain}>
      <View path={path} text={text} />
    </Attempt>
  );
}

const root = createRoot(document.getElementById('root') ?? document.body);
let latest = 0;

async function show(showing: Showing) {
  const turn = ++latest;
  document.documentElement.lang = showing.language;
  root.render(null);
  const view = (
    <Words key={turn} value={showing.words}>
      {await viewOf(showing)}
    </Words>
  );
  if (turn !== latest) return;
  flushSync(() => root.render(view));
  ask({ type: 'drawn' });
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

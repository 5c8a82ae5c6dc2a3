import './ui/theme.css';
import './ui/ui.css';
import { createRoot } from 'react-dom/client';
import { I18nextProvider } from 'react-i18next';
import { compareAgain } from './changes/use-changes';
import { acceptDrops } from './compose/drops';
import { attachToReply, replyIn } from './compose/reply';
import { App } from './shell/App';
import { listenForShortcuts } from './shell/shortcuts';
import { hearCodex } from './state/conversations';
import { dismissStaleNotices } from './state/notices';
import { reported } from './state/requests';
import { translator, updateStatus } from './state/status';
import { follow, openDraftId, useView } from './state/view';

window.waybill.onPush((message) => {
  if ('status' in message) updateStatus(message.status);
  else if ('route' in message) follow(message.route);
  else if ('codex' in message) hearCodex(message.codex);
});
void window.waybill.request('connect');

const peerAt = (element: Element) => element.closest<HTMLElement>('[data-peer]')?.dataset.peer;
/** While a reply box is out, the whole pane takes drops for it. */
const replyAt = (element: Element) => replyIn(element.closest('.pane'));
acceptDrops(
  (files, on) => {
    // An open draft may be for another peer, so a drop joins it and nothing leaves yet.
    const into = openDraftId();
    if (into) return window.waybill.addToDraft(files, { into }).then(reported);
    const replyTo = replyAt(on);
    if (replyTo) return attachToReply(files, replyTo);
    return window.waybill.drop(files, { to: peerAt(on) }).then(reported);
  },
  (over) => useView.setState({ dropping: over && { on: peerAt(over), asReply: !!replyAt(over) } }),
);
// A working copy is edited in other programs.
window.addEventListener('focus', compareAgain);
listenForShortcuts();
dismissStaleNotices();

createRoot(document.getElementById('root') ?? document.body).render(
  <I18nextProvider i18n={translator}>
    <App />
  </I18nextProvider>,
);

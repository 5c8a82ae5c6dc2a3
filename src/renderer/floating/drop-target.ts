import { acceptDrops } from '../compose/drops';
import { fillPage, words } from './page';

fillPage('showInbox');
for (const label of ['title', 'aria-label']) {
  document.querySelector('button')?.setAttribute(label, words.get('hint') ?? '');
}
acceptDrops(
  (files) => window.waybill.drop(files, {}),
  (over) => document.body.classList.toggle('over', !!over),
);
window.waybill.onPush((message) => {
  if (!('glance' in message)) return;
  document.getElementById('lead')?.replaceChildren(message.glance.lead);
  document.body.dataset.tone = message.glance.tone;
});

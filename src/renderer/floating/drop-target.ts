import { acceptDrops } from '../compose/drops';
import { fillPage, words } from './page';

fillPage('showInbox');
document.querySelector('button')?.setAttribute('title', words.get('hint') ?? '');
acceptDrops(
  (files) => window.waybill.drop(files, {}),
  (over) => document.body.classList.toggle('over', !!over),
);
window.waybill.onPush((message) => {
  if (!('glance' in message)) return;
  document.getElementById('lead')?.replaceChildren(message.glance.lead);
  document.body.dataset.tone = message.glance.tone;
});

export const direct = {
  hint: 'Taildrop can’t reach it, so Waybill connects directly',
  notConnected: 'not connected',
  lead: 'Pair with {{name}} over a direct connection.',
  text: 'Each side confirms the other’s fingerprint.',
  changed: '{{node}} shows another key than {{name}}’s.',
  changedText: 'Nothing passes either way. Confirm the new one only if you reinstalled Waybill there.',
  runThere: 'Run this on {{node}}, or add this machine in the app there and paste it',
  compare: 'Does Waybill on {{node}} show this as its own fingerprint?',
  same: 'It is the same',
  paste: 'Paste the line or the fingerprint that {{node}} gives you',
  orPaste: 'Or paste the line or the fingerprint that {{node}} gives you',
  confirm: 'Confirm',
};

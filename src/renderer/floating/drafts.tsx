import '../ui/theme.css';
import '../ui/ui.css';
import './panel.css';
import { createRoot } from 'react-dom/client';
import { I18nextProvider } from 'react-i18next';
import { DraftBar } from '../compose/DraftBar';
import { translator, updateStatus, useStatus } from '../state/status';

/** The inbox's own bars, beside the drop target. */
function Panel() {
  const drafts = useStatus((status) => status.drafts);
  return (
    <div role="status" aria-atomic={false}>
      {drafts.map((draft) => (
        <DraftBar key={draft.id} draft={draft} />
      ))}
    </div>
  );
}

window.waybill.onPush((message) => 'status' in message && updateStatus(message.status));

const root = document.getElementById('root') ?? document.body;
new ResizeObserver(
  () => root.offsetHeight > 0 && void window.waybill.request('fitDraftPanel', root.offsetHeight),
).observe(root);
createRoot(root).render(
  <I18nextProvider i18n={translator}>
    <Panel />
  </I18nextProvider>,
);

import { Menu, type MenuItemConstructorOptions, nativeTheme, Tray } from 'electron';
import { drop, pickForDraft, quitUnlessPacking } from '../drafts/compose';
import { builtFile, log } from '../places';
import { wording } from '../status/language';
import { drawFrom } from '../status/status';
import { showInbox } from '../windows/inbox';
import { call } from '../worker/owner';
import { whyNoDropTarget } from './session';
import { type TrayState, trayView } from './tray-view';

type View = ReturnType<typeof trayView>;
const isMac = process.platform === 'darwin';

/** macOS tints a template itself. Linux doesn't say what colour its bar is, so its icon brings its own ground. */
function iconOf(state: TrayState): string {
  if (isMac) return builtFile('icons', `tray-${state}Template.png`);
  if (process.platform !== 'win32') return builtFile('icons', `tray-${state}.png`);
  const bar = nativeTheme.shouldUseDarkColorsForSystemIntegratedUI ? 'dark' : 'light';
  return builtFile('icons', `tray-${state}-${bar}.ico`);
}

export const quitItem = () => ({ label: wording()('tray.quit'), click: () => void quitUnlessPacking() });

function menuOf(view: View): MenuItemConstructorOptions[] {
  const t = wording();
  const toggleDropTarget = () =>
    void call('configure', { dropTarget: !view.dropTarget }).catch((error: unknown) => log(String(error)));
  return [
    { label: view.peer, enabled: false },
    { label: view.problem ?? '', visible: !!view.problem, click: () => showInbox({ to: 'inbox' }) },
    ...view.approvals.map((id) => ({ label: t('news.codex.asking'), click: () => showInbox({ to: 'card', id }) })),
    { type: 'separator' },
    ...view.recent.map(({ id, label }) => ({ label, click: () => showInbox({ to: 'card', id }) })),
    { type: 'separator' },
    { label: t('send.files'), enabled: view.canSend, click: () => void pickForDraft({ what: 'files' }) },
    { label: t('send.folder'), enabled: view.canSend, click: () => void pickForDraft({ what: 'folder' }) },
    { label: t('tray.openInbox'), click: () => showInbox({ to: 'inbox' }) },
    { type: 'separator' },
    {
      label: t('settings.dropTarget'),
      type: 'checkbox',
      visible: !whyNoDropTarget() && view.canSend,
      checked: view.dropTarget,
      click: toggleDropTarget,
    },
    { label: t('settings.title'), click: () => showInbox({ to: 'settings' }) },
    quitItem(),
  ];
}

export function keepTrayDrawn(): void {
  const tray = new Tray(iconOf('idle'));
  // There is a way out even if the engine never reports.
  tray.setContextMenu(Menu.buildFromTemplate([quitItem()]));
  let state: TrayState = 'idle';
  tray.on('drop-files', (_event, paths) => void drop(paths, 'floating'));
  // On macOS a click opens the menu.
  if (!isMac) tray.on('click', () => showInbox());
  nativeTheme.on('updated', () => tray.setImage(iconOf(state)));
  drawFrom(
    (status) => trayView(wording(), status),
    (view) => {
      if (view.state !== state) tray.setImage(iconOf(view.state));
      state = view.state;
      tray.setToolTip(view.tooltip);
      tray.setContextMenu(Menu.buildFromTemplate(menuOf(view)));
    },
  );
}

import type { Command } from 'commander';
import type { ServiceStatus } from '../../core/integrations/service/service';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import type { Session } from '../session';

const service = () => import('../../core/integrations/service/service');

const STANDING: Record<ServiceStatus['state'], string> = {
  absent: 'The service is not installed. `waybill service install` keeps `waybill watch` running.',
  running: 'The service is running.',
  stopped: 'The service is installed but not running. See its log, or run `waybill service install` again.',
};

export function addServiceCommands(program: Command, session: Session): void {
  const report = (status: ServiceStatus) => {
    const { state, file, logs, problem } = status;
    const places = [
      ['File', file],
      ['Log', logs],
    ];
    const text = lines(STANDING[state], state !== 'absent' && table(places, '  '), problem && problemText(problem));
    session.print(status, text, state === 'running' && !problem ? 'done' : 'misuse');
  };

  const command = program.command('service').description('keep `watch` running, under systemd or launchd');
  command
    .command('install')
    .description('start it now and from now on; repeat it after an upgrade')
    .action(async () => report(await (await service()).installService(session.engine)));
  command
    .command('uninstall')
    .description('stop and remove it')
    .action(async () => {
      const status = await (await service()).uninstallService(session.engine);
      session.print(status, 'The service is removed. Your settings and transfers are kept.');
    });
  command
    .command('status', { isDefault: true })
    .description('say whether it is running; exit 0 only if all is well')
    .action(async () => report(await (await service()).serviceStatus(session.engine)));
}

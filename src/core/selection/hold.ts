import { homedir } from 'node:os';
import path from 'node:path';
import type { Engine } from '../engine';
import { secretAt } from '../outbox/secrets';
import { AgentName, placesOf } from '../settings/agents';
import { type Call, isByPerson } from '../system/call';
import { refused } from '../system/errors';
import { isWithin } from '../system/files';
import { dotfileNames, realPath } from '../system/links';
import { placeRisk } from '../workcopy/destination';

/**
 * Says which files an agent may not write into a folder: secrets, and those that would be obeyed or run without anyone
 * opening them. It refuses a folder where that goes for every file.
 */
export function holdFor(engine: Engine, dir: string, id: string, call: Call): ((name: string) => boolean) | undefined {
  if (isByPerson(call)) return undefined;
  const real = realPath(dir);
  const home = engine.env.HOME ?? homedir();
  const [homes, otherNames] = [[home, realPath(home)], dotfileNames(home, real)];
  // Variables can move these anywhere, where no pattern would know them.
  const agents = AgentName.options.map((agent) => placesOf(agent, engine.env));
  const trees = [engine.configDir, engine.store().root, ...agents.map(({ skillsDir }) => skillsDir)].map((place) =>
    realPath(place),
  );
  const onPath = (engine.env.PATH ?? '').split(path.delimiter).filter((entry) => path.isAbsolute(entry));
  const exactly = [...onPath, ...agents.map((agent) => agent.home)].map((place) => realPath(place));
  const riskOf = (file: string) =>
    trees.some((tree) => isWithin(tree, file)) || exactly.includes(path.dirname(file))
      ? 'holds programs or their settings'
      : placeRisk(file, homes.find((one) => isWithin(one, file)) ?? home);

  // A folder such as `~/.ssh` is often a link, so every name that leads there is checked.
  const riskAt = (name: string) => {
    const file = path.join(real, name);
    return [...new Set([file, realPath(file), path.join(dir, name), ...otherNames(file)])].map(riskOf).find(Boolean);
  };
  const risk = riskAt('file');
  if (risk) {
    throw refused('unsafe-destination', `Nothing was written: ${JSON.stringify(real)} is a place that ${risk}.`, {
      fix: `Use another folder or \`read\`, or leave it to the user, who can run \`waybill save ${id} DIR\`.`,
    });
  }
  const secretOf = (file: string) => secretAt(file, otherNames(file));
  return (name) => !!(riskAt(name) ?? secretOf(path.join(real, name)));
}

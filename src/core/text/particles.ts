/** The Korean particles that follow a name, as in 코덱스로 ("to Codex") or 헤르메스한테 ("to Hermes"). */
const PARTICLES =
  '가 과 께 는 도 랑 로 를 에 와 은 을 의 이 더러 보고 에게 에서 으로 이랑 하고 한테 로부터 에게서 한테서 으로부터'.split(
    ' ',
  );

/** What a word may be without the particle at its end, the longest first. */
export function withoutParticle(word: string): string[] {
  const whole = word.trim().normalize('NFC');
  const endings = PARTICLES.filter((particle) => whole.length > particle.length && whole.endsWith(particle));
  return endings.map((particle) => whole.slice(0, -particle.length));
}

import type { ReasonWords } from '../en/reasons';

const sendAgain = '{{peer}}에 다시 보내 달라고 하세요.';
const notWaybill = 'Waybill은 이런 봉투를 만들지 않습니다. 어디서 왔는지 확인하세요.';
const aboutPath = '문제가 된 항목은 {{path}}입니다.';

export const reason: ReasonWords = {
  'malformed-zip': { short: '손상된 봉투', lead: '봉투가 잘렸거나 손상되었습니다.', advice: sendAgain },
  'encrypted-entry': {
    short: '암호화된 파일',
    lead: '암호화된 파일이 있어 검사할 수 없습니다.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'special-entry': {
    short: '특수 파일',
    lead: '링크 같은 특수 파일이 들어 있습니다.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'unsafe-path': {
    short: '위험한 경로',
    lead: '안전하게 풀 수 없는 경로가 들어 있습니다.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'duplicate-name': {
    short: '겹치는 이름',
    lead: '서로 덮어쓰게 되는 이름이 둘 있습니다.',
    facts: aboutPath,
    advice: '{{peer}}에서 한쪽 이름을 바꿔 다시 보내야 합니다.',
  },
  'manifest-missing': { short: '매니페스트 없음', lead: '대조할 매니페스트가 없습니다.', advice: notWaybill },
  'manifest-invalid': { short: '잘못된 매니페스트', lead: '매니페스트를 해석할 수 없습니다.', advice: notWaybill },
  'unsupported-version': {
    short: '모르는 형식',
    lead: '이 Waybill이 모르는 형식입니다.',
    advice: 'Waybill을 업데이트한 뒤 격리를 해제하세요.',
  },
  'name-mismatch': { short: '봉투 이름이 다름', lead: '봉투 이름이 매니페스트와 다릅니다.', advice: sendAgain },
  'wrong-recipient': {
    short: '받는 쪽이 다름',
    lead: '받는 쪽이 여기가 아닙니다.',
    facts: '적힌 주소는 {{actual}}입니다.',
    advice: '{{peer}}에 이쪽이 어떻게 등록되어 있는지 확인하세요.',
  },
  'unknown-sender': {
    short: '모르는 상대',
    lead: '등록되지 않은 상대가 보냈습니다.',
    facts: '적힌 이름은 {{actual}}입니다.',
    advice: '내 기기라면 설정에서 추가하거나 페어링한 뒤 격리를 해제하세요.',
  },
  'undeclared-entry': {
    short: '적히지 않은 파일',
    lead: '매니페스트에 없는 파일이 들어 있습니다.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'missing-entry': {
    short: '빠진 파일',
    lead: '매니페스트에 적힌 파일이 빠져 있습니다.',
    leadWithPath: '봉투에 {{path}} 파일이 빠져 있습니다.',
    advice: sendAgain,
  },
  'size-mismatch': {
    short: '크기가 다름',
    lead: '파일 크기가 포장할 때와 다릅니다.',
    leadWithPath: '{{path}} 파일의 크기가 포장할 때와 다릅니다.',
    facts: '실제로는 {{actual}}바이트인데 매니페스트에는 {{expected}}바이트로 적혀 있습니다.',
    advice: sendAgain,
  },
  'hash-mismatch': {
    short: '내용이 다름',
    lead: '파일 내용이 포장할 때와 다릅니다.',
    leadWithPath: '{{path}} 파일의 내용이 포장할 때와 다릅니다.',
    facts: 'SHA-256이 {{actual}}인데 매니페스트의 값은 {{expected}}입니다.',
    advice: sendAgain,
  },
  'too-large': { short: '한도 초과', lead: '크기 한도를 넘습니다.', advice: '{{peer}}에 나눠서 보내 달라고 하세요.' },
  'bad-signature': {
    short: '서명이 맞지 않음',
    lead: '서명이 맞지 않습니다.',
    advice: '서명한 뒤에 내용이 바뀌었습니다. 믿지 마세요.',
  },
  'untrusted-key': {
    short: '다른 키로 서명됨',
    lead: '페어링한 키로 서명되지 않았습니다.',
    advice: '{{peer}}에 Waybill을 다시 설치했다면 설정에서 다시 페어링하세요. 아니라면 다른 누군가가 보낸 것입니다.',
  },
  'id-conflict': {
    short: '이미 쓴 ID',
    lead: '다른 전송의 ID를 다시 썼습니다.',
    advice: '먼저 온 전송은 그대로 보관합니다.',
  },
  manual: {
    short: '직접 격리함',
    lead: '직접 격리한 전송입니다.',
    advice: '격리를 해제하면 다시 검증하고 압축을 풉니다.',
  },
};

import type { ReasonWords, signature as english } from '../en/reasons';

const sendAgain = '{{peer}}에 다시 보내 달라고 하세요.';
const notWaybill = 'Waybill이 만든 전송 파일이 아닙니다. 출처를 확인하세요.';
const aboutPath = '문제가 된 항목은 {{path}}입니다.';

export const reason: ReasonWords = {
  'malformed-zip': { short: '전송 파일 손상', lead: '전송 파일이 잘렸거나 손상되었습니다.', advice: sendAgain },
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
    short: '이름 중복',
    lead: '이름이 겹쳐 서로 덮어쓰게 되는 파일이 있습니다.',
    facts: aboutPath,
    advice: '{{peer}}에서 한쪽 이름을 바꿔 다시 보내야 합니다.',
  },
  'manifest-missing': { short: '매니페스트 없음', lead: '대조할 매니페스트가 없습니다.', advice: notWaybill },
  'manifest-invalid': { short: '잘못된 매니페스트', lead: '매니페스트를 해석할 수 없습니다.', advice: notWaybill },
  'unsupported-version': {
    short: '지원하지 않는 형식',
    lead: '현재 버전에서 지원하지 않는 형식입니다.',
    advice: 'Waybill을 업데이트한 뒤 격리를 해제하세요.',
  },
  'name-mismatch': { short: '파일 이름 불일치', lead: '전송 파일의 이름이 매니페스트와 다릅니다.', advice: sendAgain },
  'wrong-recipient': {
    short: '수신자 불일치',
    lead: '다른 기기 앞으로 보낸 전송입니다.',
    facts: '표시된 수신자는 {{actual}}입니다.',
    advice: '{{peer}}에 이 기기가 어떻게 등록되어 있는지 확인하세요.',
  },
  'unknown-sender': {
    short: '미등록 발신자',
    lead: '등록되지 않은 상대가 보냈습니다.',
    facts: '표시된 발신자는 {{actual}}입니다.',
    advice: '내 기기라면 설정에서 추가하거나 페어링한 뒤 격리를 해제하세요.',
  },
  'undeclared-entry': {
    short: '목록에 없는 파일',
    lead: '매니페스트에 없는 파일이 들어 있습니다.',
    facts: aboutPath,
    advice: notWaybill,
  },
  'missing-entry': {
    short: '파일 누락',
    lead: '매니페스트에 적힌 파일이 빠져 있습니다.',
    leadWithPath: '{{path}} 파일이 빠져 있습니다.',
    advice: sendAgain,
  },
  'size-mismatch': {
    short: '크기 불일치',
    lead: '파일 크기가 보낼 때와 다릅니다.',
    leadWithPath: '{{path}} 파일의 크기가 보낼 때와 다릅니다.',
    facts: '실제로는 {{actual}}바이트인데 매니페스트에는 {{expected}}바이트로 적혀 있습니다.',
    advice: sendAgain,
  },
  'hash-mismatch': {
    short: '내용 불일치',
    lead: '파일 내용이 보낼 때와 다릅니다.',
    leadWithPath: '{{path}} 파일의 내용이 보낼 때와 다릅니다.',
    facts: 'SHA-256이 {{actual}}인데 매니페스트의 값은 {{expected}}입니다.',
    advice: sendAgain,
  },
  'too-large': { short: '한도 초과', lead: '크기 한도를 넘습니다.', advice: '{{peer}}에 나눠서 보내 달라고 하세요.' },
  'bad-signature': {
    short: '서명 불일치',
    lead: '서명이 맞지 않습니다.',
    advice: '서명한 뒤에 내용이 바뀌었습니다. 이 전송은 신뢰할 수 없습니다.',
  },
  'untrusted-key': {
    short: '페어링한 키 아님',
    lead: '페어링한 키로 서명되지 않았습니다.',
    advice: '{{peer}}에 Waybill을 다시 설치했다면 설정에서 다시 페어링하세요. 아니라면 다른 누군가가 보낸 것입니다.',
  },
  'id-conflict': {
    short: 'ID 중복',
    lead: '다른 전송과 ID가 같습니다.',
    advice: '먼저 온 전송은 그대로 보관합니다.',
  },
  manual: {
    short: '직접 격리함',
    lead: '직접 격리한 전송입니다.',
    advice: '격리를 해제하면 다시 검증하고 압축을 풉니다.',
  },
};

export const signature: typeof english = {
  pinned: '매니페스트는 페어링한 키로 서명되었지만, 이후 검증을 통과하지 못했습니다.',
  unpinned: '매니페스트에 서명은 있지만 이 상대의 등록된 키가 아닙니다.',
  invalid: '서명은 있지만 매니페스트와 일치하지 않습니다.',
  none: '매니페스트에 서명이 없습니다.',
  unchecked: '서명을 확인하기 전에 격리되어 알 수 없습니다.',
};

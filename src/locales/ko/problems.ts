import type { WindowCode } from '../../core/system/codes';
import { type ProblemWords, words } from '../translation';
import { agentProblems } from './agents';
import { directProblems } from './direct';
import { shareProblems } from './shares';

const setUp = {
  'not-set-up': words('아직 Waybill을 설정하지 않았습니다.', '먼저 이 기기의 이름을 정하세요.'),
  'name-needed': words('Tailscale이 꺼져 있어 이름을 정하지 못했습니다.', '이름을 직접 입력하거나 Tailscale을 켜세요.'),
  'name-taken': words('이미 쓰고 있는 이름입니다.', '양쪽이 서로 다른 이름을 써야 합니다.'),
  'settings-broken': words(
    '설정 파일({{file}})을 읽을 수 없습니다: {{detail}}',
    '파일을 고치거나(UTF-8 JSON) 다른 곳으로 옮긴 뒤 다시 설정하세요.',
  ),
  'settings-newer': words(
    '설정 파일({{file}})이 더 최신 버전의 Waybill에서 만들어졌습니다.',
    'Waybill을 업데이트하세요. 파일은 건드리지 않았습니다.',
  ),
  'key-broken': words(
    '이 기기의 키({{file}})를 읽을 수 없습니다.',
    '파일을 복구하세요. 지우고 `waybill init`을 실행하면 모든 상대와 다시 페어링해야 합니다.',
  ),
  'trust-broken': words(
    '상대의 키 목록({{file}})이 손상되었거나 더 최신 버전의 Waybill에서 만들어졌습니다.',
    'Waybill을 업데이트하거나, 파일을 지우고 상대마다 다시 페어링하세요.',
  ),
  'disk-refused': words(
    '디스크가 요청을 처리하지 못합니다({{detail}}).',
    'FAT, exFAT, 네트워크 드라이브는 이름과 크기에 제한이 있습니다. 다른 디스크의 폴더를 고르세요.',
  ),
  'disk-failed': words(
    '디스크가 제대로 응답하지 않습니다({{detail}}).',
    '드라이브나 공유 폴더가 연결되어 있고 정상인지 확인하세요.',
  ),
  'plain-peer': words(
    '{{name}}에는 일반 파일만 보낼 수 있어 확인이나 답장을 받을 수 없습니다.',
    '상대 기기에 Waybill을 설치했다면 설정에서 페어링하세요.',
  ),
  'plain-gone': words('파일이 원래 위치에 없습니다.', '다른 프로그램이 가져갔을 수 있습니다.'),
  'sender-unknown': words(
    'Taildrop으로 온 파일은 발신자를 알 수 없어 답장할 수 없습니다.',
    '상대를 골라 새로 보내세요.',
  ),
  'already-handed-off': words('이미 보냈기 때문에 취소할 수 없습니다.'),
  'store-missing': words(
    '{{folder}} 위치에 저장소가 없습니다.',
    '드라이브를 연결하세요. 옮겼다면 `waybill config store 폴더`로 새 위치를 알려 주세요.',
  ),
  'store-foreign': words(
    '{{folder}} 폴더는 다른 Waybill({{name}})의 저장소입니다.',
    '다른 폴더를 고르세요. 그 Waybill을 더 쓰지 않는다면 {{file}} 파일을 지우고 다시 고르세요.',
  ),
  'too-late-to-undo': words('시간이 지나 삭제를 되돌릴 수 없습니다.', '휴지통에 있다면 거기서 복원하세요.'),
  'store-not-moved': words('기존 전송이 아직 {{from}}에 있습니다.', '먼저 그 폴더를 {{to}} 위치로 옮기세요.'),
  'share-missing': words(
    '{{peer}}에 공유한 폴더를 찾을 수 없습니다: {{folder}}',
    '폴더를 되돌려 놓거나 설정에서 공유를 해제하세요.',
  ),
  'watch-folder-missing': words(
    '감시 폴더({{folder}})가 없습니다.',
    '폴더를 만들거나 드라이브를 연결하세요. 설정 › 폴더에서 제거할 수도 있습니다.',
  ),
  'not-watching': words(
    '감시 중인 Waybill이 없어 {{peers}}의 작업과 파일 요청에 답하지 못합니다.',
    '앱을 열거나 `waybill watch`를 실행하세요. 계속 실행하려면 `waybill service install`을 쓰세요.',
  ),
  'watcher-version': words(
    '다른 버전의 Waybill({{theirs}})이 아직 실행 중입니다.',
    '앱이나 `waybill watch`를 다시 시작하세요. 서비스라면 `waybill service install`을 다시 실행하세요.',
  ),
  'no-such-folder': words('{{folder}} 폴더가 없습니다.', '먼저 폴더를 만들거나 경로를 확인하세요.'),
  'agent-config-broken': words(
    '에이전트 설정 파일({{file}})을 읽을 수 없습니다.',
    '파일을 고친 뒤 다시 시도하세요. 파일은 건드리지 않았습니다.',
  ),
  'agent-config-unusual': words(
    '에이전트 설정 파일({{file}})을 안전하게 고칠 수 없습니다.',
    'Waybill 항목을 직접 고쳐 주세요. 파일은 건드리지 않았습니다.',
  ),
};

const workingCopies = {
  'not-one-folder': words('변경 사항은 폴더 하나에 대해서만 보낼 수 있습니다.', '그 폴더만 고르세요.'),
  'no-base': words('{{folder}} 폴더는 아직 주고받은 기록이 없습니다.', '먼저 폴더 전체를 보내세요.'),
  'no-changes': words('{{folder}} 폴더에 바뀐 것이 없어 아무것도 보내지 않았습니다.'),
  'missing-base': words(
    '{{base}} 전송에 이어지는 변경 사항인데, {{folder}} 폴더에는 그 전송이 적용되지 않았습니다.',
    '{{base}} 전송을 먼저 적용하거나, 폴더 전체를 다시 받으세요.',
  ),
  'nothing-to-apply': words('{{id}} 전송에는 파일이 없습니다.'),
  'not-proven': words(
    '{{peer}}에서 보낸 것인지 확인되지 않아 여기서는 적용하지 않습니다.',
    '터미널에서 `waybill diff`로 살펴본 뒤 `waybill apply`로 적용할 수 있습니다.',
  ),
  'changed-meanwhile': words(
    '작업하는 동안 {{path}} 파일이 바뀌었습니다.',
    '파일을 수정 중인 프로그램을 닫고 다시 시도하세요.',
  ),
  'apply-unfinished': words('{{id}} 전송이 {{folder}} 폴더에 일부만 적용되어 있습니다.', '다시 적용하거나 되돌리세요.'),
  'no-working-copy': words('{{id}} 전송에 해당하는 작업 사본이 없습니다.', '폴더를 직접 선택하세요.'),
  'version-gone': words(
    '{{peer}}에 {{id}} 변경의 기준 버전이 없고, 여기에도 전체를 보낼 파일이 남아 있지 않습니다.',
    '폴더를 다시 보내세요. 전체가 전송됩니다.',
  ),
  'several-working-copies': words(
    '{{id}} 전송에 해당하는 작업 사본이 여러 개입니다: {{folders}}',
    '그중 하나를 선택하세요.',
  ),
  'unsettled-conflict': words(
    '{{folder}} 폴더의 {{path}} 파일에 적용할 때 생긴 충돌 표시가 남아 있습니다.',
    '<<<<<<< 표시와 >>>>>>> 표시 사이의 충돌을 정리한 뒤 다시 보내세요.',
  ),
  'other-branch': words(
    '{{folder}} 폴더의 현재 브랜치({{branch}})가 마지막으로 주고받은 브랜치({{was}})와 다릅니다.',
    '원래 브랜치로 전환하거나, 현재 브랜치에 적용하도록 선택하세요.',
  ),
  'not-applied': words('{{folder}} 폴더에 적용된 전송이 아닙니다.'),
  'cannot-undo': words('{{folder}} 폴더의 적용 전 파일이 더는 온전히 보관되어 있지 않습니다.'),
};

const tailscale = {
  'tailscale-missing': words(
    'Tailscale이 설치되어 있지 않습니다.',
    'https://tailscale.com/download 에서 설치하고 로그인하세요.',
  ),
  'lock-held': words(
    '다른 Waybill이 같은 작업을 하고 있습니다.',
    '오래 멈춰 있다면 실행 중인 다른 waybill 명령을 종료하세요.',
  ),
  'quote-in-path': words('경로({{path}})에 따옴표가 들어 있습니다.', '따옴표와 그 앞의 역슬래시를 빼세요.'),
  'tailscale-stopped': words(
    'Tailscale이 꺼져 있거나 연결되지 않았습니다.',
    'Tailscale을 켜고 연결하세요. 리눅스에서는 `sudo systemctl start tailscaled` 다음에 `tailscale up`을 실행합니다.',
  ),
  'tailscale-logged-out': words(
    'Tailscale에 로그인되어 있지 않거나 키가 만료되었습니다.',
    '`tailscale up`으로 로그인하세요. 승인 대기 중이라면 Tailscale 관리 콘솔의 Machines에서 승인하세요.',
  ),
  'tailscale-failed': words(
    'Tailscale이 예상하지 못한 응답을 했습니다: {{detail}}',
    '계속되면 Tailscale을 다시 시작하거나 업데이트하세요.',
  ),
  'not-operator': words(
    '이 사용자는 Tailscale로 파일을 주고받을 권한이 없습니다.',
    '리눅스에서는 `sudo tailscale set --operator=$USER`를 한 번 실행하세요. 그 밖에는 Tailscale과 같은 사용자로 Waybill을 실행하세요.',
  ),
  'taildrop-off': words(
    '이 테일넷에서는 Taildrop이 꺼져 있습니다.',
    'Tailscale 관리 콘솔의 Settings › General에서 Send Files를 켜세요.',
  ),
  'node-gone': words(
    'Tailscale에서 {{node}} 기기가 더 이상 보이지 않습니다.',
    '접근 규칙에 가려졌거나, 제거되었거나, 다른 테일넷에 로그인했을 수 있습니다. 다시 설치했거나 바꿨다면 상대 기기에서 이 기기를 추가하고 여기서 요청을 수락하세요.',
  ),
  'node-unknown': words(
    'Tailscale에서 {{node}} 기기가 보이지 않습니다.',
    '상대 기기가 Tailscale에 로그인되어 있는지, 접근 규칙에 가려져 있지 않은지 확인하세요.',
  ),
  'node-expired': words(
    '{{node}} 기기의 Tailscale 키가 만료되었습니다.',
    '상대 기기에서 `tailscale up`으로 다시 로그인하세요. 서버라면 Tailscale 관리 콘솔의 Machines에서 키 만료를 해제하세요.',
  ),
  'node-is-self': words(
    '{{node}} 기기는 이 컴퓨터입니다. Taildrop은 자기 자신에게 보낼 수 없습니다.',
    '이 컴퓨터의 다른 에이전트는 폴더로 연결하세요.',
  ),
  'node-not-yours': words(
    '{{node}}에는 보낼 수 없습니다. Taildrop은 태그가 없는 내 기기 사이에서만 쓸 수 있습니다.',
    '양쪽 다 내 계정으로 로그인하거나, 공유 폴더로 연결하세요.',
  ),
  'node-unsupported': words('{{node}}의 운영체제({{os}})에는 Taildrop이 없습니다.', '다른 기기를 고르세요.'),
};

const peers = {
  ...directProblems,
  'no-peer': words('아직 상대를 추가하지 않았습니다.', '설정에서 추가하세요.'),
  'unknown-peer': words('등록되지 않은 상대입니다: {{name}}', '설정에서 추가하세요.'),
  'peer-removed': words(
    '상대 목록에서 제거된 기기입니다: {{name}}',
    '같은 컴퓨터를 다시 추가해 페어링을 마치거나, 파일을 새로 보내세요.',
  ),
  'node-unresolved': words('Tailscale에서 {{node}} 기기를 찾지 못했습니다.', '컴퓨터의 이름을 입력하세요.'),
  'peer-exists': words('이미 등록된 상대입니다: {{name}}({{node}})', '다른 이름을 쓰거나 설정에서 다시 페어링하세요.'),
  'pairing-waiting': words(
    '{{peer}}에서 아직 페어링에 응답하지 않았습니다.',
    '{{node}}에서 Waybill을 열어 이름이 {{peer}}인지 확인하고, {{name}}의 요청을 수락하세요.',
  ),
  'not-paired': words(
    '{{peer}} 페어링이 되어 있지 않습니다.',
    '상대 기기에서 이 기기를 추가했는지 확인하고 다시 페어링하세요.',
  ),
  'upgrade-peer': words(
    '{{peer}}의 Waybill은 이 기능을 지원하지 않는 버전입니다.',
    '상대 기기의 Waybill을 업데이트한 뒤 다시 시작하세요.',
  ),
  'moved-here': words(
    '{{peer}}에는 이 Waybill이 다른 기기({{node}})로 등록되어 있어 전송과 수신 확인이 오지 않습니다.',
    '{{peer}}에서 `waybill peer pair {{name}} --node {{ownNode}}` 명령을 실행하고, 쓰지 않는 기기의 Waybill은 종료하세요.',
  ),
  'peer-elsewhere': words(
    '{{peer}}의 키가 {{otherNode}}에서도 쓰이고 있는데, 전송은 {{node}} 기기로 가고 있습니다.',
    '{{otherNode}} 기기로 옮긴 것이라면 다시 페어링하세요. 예전 기기라면 그 기기의 Waybill을 종료하세요.',
  ),
  'ambiguous-request': words('여러 기기가 같은 이름으로 페어링을 요청했습니다.', '맞는 기기의 요청을 골라 수락하세요.'),
  'unknown-request': words('이미 처리되었거나 만료된 페어링 요청입니다.', '목록을 다시 확인하세요.'),
  misaddressed: words(
    '{{sender}}에서는 {{recipient}} 앞으로 보내는데, 이 기기의 이름은 {{name}}입니다.',
    '이 기기의 이름을 바꾸거나 {{sender}}에서 이름을 고치세요.',
  ),
  'peer-offline': words('{{node}} 기기가 오프라인입니다.', '기기의 절전 모드를 해제하거나 Tailscale을 연결하세요.'),
  'peer-unreachable': words(
    '{{node}}에서 파일을 받지 않았습니다.',
    '`tailscale ping {{node}}` 명령으로 연결을 확인하고, 상대 기기의 디스크 공간도 확인하세요.',
  ),
  'peer-refuses': words(
    '{{node}} 기기는 Taildrop으로 파일을 받지 않습니다.',
    '상대 기기에서 Taildrop을 켜세요. NAS라면 Taildrop 폴더를 지정해야 합니다.',
  ),
  'folder-unavailable': words('{{folder}} 폴더가 없습니다.', '드라이브를 연결하거나 폴더를 만드세요.'),
  'upload-stalled': words(
    '{{seconds}}초 동안 {{node}} 전송이 진행되지 않았습니다.',
    '기기가 켜져 있는지 확인하세요. 다시 시도하면 중단된 지점부터 이어서 보냅니다.',
  ),
  'upload-busy': words('{{node}}에서 이전 시도를 아직 처리하고 있습니다.', '잠시 뒤에 다시 시도하세요.'),
};

const transfers = {
  'nothing-to-send': words('보낼 내용이 없습니다.', '파일이나 폴더를 고르거나 메모를 쓰세요.'),
  'file-missing': words('{{path}} 파일을 찾을 수 없습니다.', '경로를 확인하세요.'),
  'file-unreadable': words('{{path}} 파일을 읽을 수 없습니다.', '권한을 확인하세요.'),
  'name-refused': words(
    '{{folder}}에 {{path}} 파일을 어떤 이름으로도 만들 수 없습니다.',
    '디스크가 연결되어 있는지 확인하거나 다른 디스크의 폴더를 고르세요.',
  ),
  'name-not-utf8': words('{{path}} 항목의 이름이 UTF-8이 아닙니다.', '이름을 바꾸세요.'),
  secret: words('{{path}} 항목은 비밀 정보로 보입니다.', '정말 보내려면 비밀 정보도 보내도록 선택하세요.'),
  unsendable: words('보낼 수 없는 항목이 {{count}}개 있어 아무것도 보내지 않았습니다.', '고치거나 빼고 보내세요.'),
  'file-changed': words(
    '전송을 준비하는 동안 {{path}} 파일이 바뀌어 아무것도 보내지 않았습니다.',
    '파일 저장이 끝난 뒤에 다시 보내거나 사본을 보내세요.',
  ),
  'database-open': words(
    '{{path}} 데이터베이스의 최근 변경 내용이 {{path}}-wal 파일에만 있을 수 있습니다.',
    '데이터베이스를 쓰는 프로그램을 닫거나 -wal 파일도 함께 보내세요.',
  ),
  'not-a-file': words('{{path}} 항목은 파일도 폴더도 아닙니다.', '내용을 파일로 저장해서 보내세요.'),
  'whole-disk': words('최상위 폴더는 보낼 수 없습니다.', '보낼 파일이나 폴더를 고르세요.'),
  'unsafe-path': words(
    '{{path}} 경로에는 역슬래시, 제어 문자, “..”처럼 쓸 수 없는 부분이 있습니다.',
    '이름을 바꾸거나 이 항목을 빼고 보내세요.',
  ),
  'duplicate-name': { fix: '한쪽의 이름을 바꾸거나 빼고 보내세요.' },
  'too-large': { fix: '나누어 보내세요.' },
  withheld: words('{{path}} 항목은 비밀 정보라서 보내지 않습니다.', '그 항목을 빼고 보내세요.'),
  'self-check': words('전송 파일이 자체 검사를 통과하지 못해 보내지 않았습니다.', '디스크를 점검한 뒤 다시 보내세요.'),
  'already-verified': words('상대가 이미 검증한 전송입니다.'),
  'no-envelope': words('이 전송의 사본은 더 이상 보관하지 않습니다.', '파일을 새로 보내세요.'),
  'no-such-file': words('해당 파일이 없습니다.'),
  'unknown-id': words('전송을 찾을 수 없습니다.', '삭제되었을 수 있습니다.'),
  'wrong-state': words('현재 전송 상태에서는 할 수 없습니다.'),
  'record-damaged': words('이 전송의 기록이 손상되었습니다.'),
  'payload-unchecked': words(
    '파일이 디스크에 안전하게 기록되기 전에 컴퓨터가 다시 시작되었고, 그 뒤로 검사하지 못했습니다.',
    '“다른 곳에 저장…”으로 원본을 꺼낼 수 있습니다.',
  ),
  'has-edits': words('{{folder}}에 직접 수정하거나 추가한 파일이 있습니다.', '그 파일을 먼저 다른 곳으로 옮기세요.'),
  'not-a-transfer': words('전송이 아닌 페어링 메시지이며, 처리를 마쳤습니다.'),
  'not-a-review': words('리뷰 요청이 아닙니다.', '판정 없이 답장하세요.'),
  changed: words(
    '{{path}} 파일이 도착한 뒤에 바뀌어 아무것도 올리지 않았습니다.',
    '원본은 “다른 곳에 저장…”으로 꺼낼 수 있습니다.',
  ),
  'cannot-open': words('파일을 열지 못했습니다: {{detail}}'),
};

const general = {
  'bad-input': words('입력한 값이 올바르지 않습니다: {{detail}}'),
  'disk-full': words('디스크 공간이 부족합니다.', '오래된 전송을 삭제하고 휴지통을 비우는 등 공간을 확보하세요.'),
  'no-access': words(
    '접근이 거부되었습니다({{detail}}).',
    '그 위치의 권한을 확인하거나, 파일을 열고 있는 프로그램을 닫으세요.',
  ),
  failed: words('문제가 생겼습니다: {{detail}}'),
  stopped: words('끝나기 전에 중지되었습니다.'),
  'engine-restarted': words('Waybill 엔진이 도중에 멈춰 다시 시작했습니다.', '다시 시도하기 전에 목록을 확인하세요.'),
  'engine-failing': words(
    'Waybill 엔진이 계속 멈춰서 아무것도 보내거나 받지 못하고 있습니다.',
    '터미널에서 `waybill doctor`를 실행하세요. 문제를 찾지 못하면 Waybill을 다시 설치하세요.',
  ),
  'already-fixed': words('이미 처리되었습니다.'),
};

export const problem: ProblemWords & Record<WindowCode, { message: string }> = {
  ...setUp,
  ...workingCopies,
  ...tailscale,
  ...peers,
  ...transfers,
  ...agentProblems,
  ...shareProblems,
  ...general,
};

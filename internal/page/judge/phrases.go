package judge

// A topic is a set of the things that a text speaks of.
type topic uint16

const (
	pageMissing   topic = 1 << iota // says that a page is missing
	missing                         // might say so: counts only in a headline or on a short page
	requestedPage                   // speaks of the page that was asked for, without saying what became of it
	mishap                          // says that something is wrong, but not what
	forSale
	signIn
	gate // asks the reader to sign in or to consent
	robotCheck
	denied
	outage
	upkeep // might speak of an outage, or of the reader's own machine: enough to keep a link from being called dead
	filler // adds nothing to a headline: "Sorry, 404" says no more than "404"

	anyMissing = pageMissing | missing
)

// Letter case and punctuation do not matter in a phrase, and it matches whole
// words where the script has them. Each line is a list, split at "|".
var phrases = map[topic][]string{
	pageMissing: {
		"page not found|page was not found|page could not be found|page cannot be found|page can't be found|page couldn't be found",
		"page does not exist|page doesn't exist|page no longer exists|page is no longer available|page is missing",
		"page has been removed|page has been deleted|no such page|404 not found|error 404|requested url was not found",
		"find that page|find this page|pagenotfound",
		"not find the page|can't find the page|couldn't find the page|cannot find the page|unable to find the page|requested page was not|requested page does",
		"find what you're looking for|find what you were looking for|nothing was found at this location",
		"seite nicht gefunden|seite wurde nicht gefunden|seite wurde leider nicht gefunden|seite konnte nicht gefunden",
		"seite konnte leider nicht gefunden|seite leider nicht finden|seite existiert nicht|seite existiert leider nicht|seite gibt es nicht|fehler 404",
		"page introuvable|page non trouvée|page est introuvable|page n'existe pas|page n'existe plus|erreur 404",
		"página no encontrada|página no existe|encontrar la página|se encontró la página|encontrado la página",
		"página não encontrada|página não existe|página não foi encontrada|erro 404",
		"pagina non trovata|pagina non esiste|errore 404",
		"pagina niet gevonden|pagina bestaat niet|sidan hittades inte|sidan kunde inte hittas|sidan finns inte",
		"siden blev ikke fundet|siden findes ikke|siden ble ikke funnet|fant ikke siden|siden finnes ikke|sivua ei löytynyt|sivua ei löydy",
		"nie znaleziono strony|strona nie istnieje|strona nie została znaleziona|błąd 404|stránka nenalezena|stránka nebyla nalezena|stránka neexistuje",
		"az oldal nem található|pagina nu a fost găsită|sayfa bulunamadı|η σελίδα δεν βρέθηκε",
		"страница не найдена|страница не существует|страницы не существует|такой страницы нет|ошибка 404|сторінку не знайдено|сторінка не знайдена",
		"halaman tidak ditemukan|không tìm thấy trang|الصفحة غير موجودة|הדף לא נמצא|העמוד לא נמצא|صفحه پیدا نشد|पृष्ठ नहीं मिला|पेज नहीं मिला|ไม่พบหน้า",
		"ページが見つかりません|ページは見つかりません|ページは存在しません|ページが存在しません|ページがみつかりません|ページが見つからない|ページは見つからない",
		"页面不存在|页面未找到|找不到页面|找不到该页|未找到页面|页面没有找到|页面找不到|网页不存在|頁面不存在|找不到頁面|找不到網頁",
		"페이지를 찾을 수 없|페이지를 찾을 수가 없|존재하지 않는 페이지|페이지가 존재하지 않",
	},
	missing: {
		"404|410 gone|not found|not be found|can't be found|cannot be found|couldn't be found|nothing found|nothing here|nothing to see here",
		"could not find|couldn't find|cannot find|can't find|unable to find|can't seem to find|couldn't locate|could not locate",
		"does not exist|doesn't exist|no longer exists|no longer available|no longer here|isn't here|no such|gone missing|went missing",
		"has been removed|has been deleted|was removed|was deleted|page is gone|there is no page",
		"took a wrong turn|you're lost|you are lost|dead end|broken link|link is broken|no longer with us",
		"nicht gefunden|existiert nicht|nicht mehr verfügbar|introuvable|non trouvé|non trouvée|n'existe pas|n'existe plus",
		"no encontrado|no encontrada|no existe|no se encontró|no se ha encontrado|não encontrado|não encontrada|não existe",
		"non trovato|non trovata|non esiste|niet gevonden|bestaat niet|hittades inte|ikke fundet|ikke funnet|ei löytynyt",
		"nie znaleziono|nie istnieje|nenalezeno|nem található|bulunamadı|δεν βρέθηκε|не найдена|не найдено|не найден|не существует|не знайдено",
		"tidak ditemukan|không tìm thấy|غير موجود|לא נמצא|見つかりません|みつかりません|見つからない|存在しません|不存在|未找到|找不到|찾을 수 없|찾을 수가 없",
	},
	requestedPage: {
		"page you requested|page you have requested|page you are looking for|page you're looking for|page you were looking for",
		"page you asked for|page you are trying to|page you tried to|requested page|page isn't available|page is not available",
		"angeforderte seite|gewünschte seite|page demandée|page que vous cherchez|page que vous recherchez|página que buscas|página que busca",
		"página solicitada|página que você procura|pagina che stai cercando|pagina richiesta|お探しのページ",
	},
	mishap: {
		"oops|whoops|oh no|uh oh|page unavailable|page not available|content unavailable",
		"error|fehler|erreur|errore|erro|fout|ошибка|エラー|错误",
	},
	forSale: {
		"domain is for sale|domain name is for sale|domain may be for sale|domain name may be for sale|domain might be for sale|domain for sale",
		"domain is available for purchase|domain is available for sale|domain name is available for|buy this domain|purchase this domain",
		"get this domain|offer on this domain|inquire about this domain|domain is parked|domain has been parked|domain parked|parked domain|page is parked|parked free",
		"domain has expired|domain name has expired|domain is expired|domain registration has expired|domain was recently registered|parked domain name|domain is registered for one of our customers",
		"domain steht zum verkauf|diese domain kaufen|domain zu verkaufen|domain kann gekauft werden|domaine est à vendre|domaine à vendre",
		"dominio está en venta|dominio está a la venta|dominio en venta|domínio está à venda|domínio à venda|dominio è in vendita|dominio in vendita",
		"domein is te koop|domeinnaam is te koop|domena jest na sprzedaż|домен продается|домен продаётся|купить этот домен",
		"域名出售|域名正在出售|域名转让|ドメインは販売|ドメインを購入",
	},
	signIn: {
		"sign in|log in|login|log on|signin|sign on|authentication required|anmelden|anmeldung|einloggen|connexion|se connecter",
		"iniciar sesión|inicia sesión|iniciar sessão|accedi|inloggen|logga in|zaloguj|войти|вход|ログイン|登录|登入|로그인",
	},
	gate: {
		"sign in to|log in to|login to|please sign in|please log in|login required",
		"subscribe to continue|subscribe to read|register to continue|register to read|subscribers only",
		"before you continue|cookie consent|your privacy choices|we value your privacy|bevor sie fortfahren|avant de continuer",
		"must be logged in|must be signed in|need to log in|need to sign in|session has expired|session has timed out",
		"cookies must be enabled|cookies are disabled|cookies disabled|cookies required|enable cookies|cookiewall",
	},
	robotCheck: {
		"verify you are human|verify you are a human|verify that you are human|verifying you are human|confirm you are human|human verification",
		"are you a robot|are you human|you are not a robot|you're not a robot|robot check|checking your browser|verifying your browser",
		"complete the security check|complete the captcha|solve the captcha|unusual traffic from your",
	},
	denied: {
		"access denied|403 forbidden|permission denied|401 unauthorized|not authorized|have permission|zugriff verweigert|accès refusé|acceso denegado|拒绝访问",
		"site blocked|website blocked|block page|has been blocked|domain wurde gesperrt|in your country|from your country|in your region|in your location",
	},
	outage: {
		"internal server error|service unavailable|bad gateway|gateway timeout|temporarily unavailable|database error|error establishing a database connection",
		"down for maintenance|under maintenance|scheduled maintenance|maintenance mode|we'll be back|try again later|something went wrong",
		"server error|planned maintenance|undergoing maintenance|temporarily down|temporarily offline|back shortly|back soon|too many connections",
		"technical difficulties|temporary error",
		"wartungsarbeiten|vorübergehend nicht|en maintenance|temporairement indisponible|en mantenimiento|em manutenção|in manutenzione|in onderhoud",
		"przerwa techniczna|технические работы|временно недоступен|メンテナンス中|维护中|점검 중",
	},
	upkeep: {
		"fatal error|runtime error|uncaught exception|stack trace|traceback|no such file or directory|sqlstate|mysql|database connection",
		"メンテナンス|점검|maintenance|wartung|mantenimiento|manutenção|manutenzione|onderhoud|underhåll|overloaded|high traffic|try later|timed out",
		"on your computer|on this computer|on your device|on this device|on your system|not installed",
	},
	filler: {
		"sorry|we're sorry|http|500|502|503|504|the|this|that|we|is|was|could|be|it|please|here|site|website",
		"page|file|article|post|item|content|document|product|story|url|resource|video|user|profile",
		"leider|die|diese|werden|artikel|ups|oups|désolé|cette|la|lo sentimos|esta",
		"でした|抱歉|您访问的|습니다",
	},
}

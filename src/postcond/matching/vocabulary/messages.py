"""Words of the messages that pages show. Each entry is a piece of a JavaScript regular expression, in any case."""

ERROR_OPENINGS = (
    r"(an? |internal |server |network |unexpected |unknown |application )*"
    r"error( \d+| occurred| loading| while|\s*[:!.])",
    "oops|sorry,|something went wrong|(we )?(could ?n[o'’]t|can ?n?[o'’]t|unable to|failed to)",
    "(your )?session (has )?(expired|timed out)|access denied|permission denied|you (do ?n[o'’]t have|are offline)",
    "(request|save|connection|loading) (failed|lost)|service unavailable",
    "(fehler|erreur|errore|erro|fout|błąd|ошибка) ?[:!]|une erreur|ein fehler|(se produjo|ha ocurrido) un error",
)
"""A block of text that starts so is an error message, however it looks."""

ERROR_WORDS = (
    "error|fail|invalid|denied|unable|could ?n[o'’]t|can ?n?[o'’]t|wrong|required|must|expired",
    "not (be )?(found|saved|allowed|available)|unavailable|no longer|try again",
    "fehl|ungültig|erreur|impossible|échec|no se pud|inválid|ошибк|не удалось|エラー|失敗|错误|失败|오류",
)
"""In something that looks like a message, a match makes it an error. Without one it may still be an error."""

SUCCESS_WORDS = ("success|saved|updated|created|added|welcome|thank|signed in|logged in|erfolg|succès|éxito",)
"""In a message with no error word, a match shows that it is no error."""

LOADING_WORDS = (
    "loading|please wait|saving|fetching|wird geladen|lädt|laden|chargement|cargando|carregando|caricamento",
    "ładowanie|загрузка|読み込み中|加载中|正在加载|로딩 중",
)
"""A block that says only this is a loading indicator. Without one the page may still be loading."""

/* The interactive prompt, on libedit. Lines gather until they end a statement, which then enters
 * the history as one item. The terminal is taken to speak UTF-8, as all of Sidekey does. */
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "console/text.h"
#include "sql/complete.h"
#include "sql/shell.h"

enum { HISTORY_ITEMS = 1000 };

typedef struct prompt {
    shell *shell;
    EditLine *editor;
    FILE *screen;
    History *history;
    sk_buf history_path; /* empty if none is kept */
    sk_buf typed;        /* since the last history item */
    size_t done;         /* how much of it has run */
} prompt;

static prompt *prompt_of(EditLine *editor)
{
    void *p = NULL;
    el_get(editor, EL_CLIENTDATA, &p);
    return p;
}

static const char *prompt_text(EditLine *editor)
{
    return prompt_of(editor)->typed.size ? "     ... " : "sidekey> ";
}

/* Replaces libedit's own read, which a blocked SIGINT would not end. */
static int read_character(EditLine *editor, wchar_t *character)
{
    interrupts *ctrl_c = &prompt_of(editor)->shell->session->interrupts;
    mbstate_t state = {0};
    for (;;) {
        bool ready;
        char byte;
        sk_error ignored;
        if (interrupts_wait(&ready, ctrl_c, STDIN_FILENO, -1, &ignored)) return -1;
        ssize_t size = read(STDIN_FILENO, &byte, 1);
        if (size < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (size <= 0) return 0;
        size_t result = mbrtowc(character, &byte, 1, &state);
        if (result == (size_t)-1)
            state = (mbstate_t){0};
        else if (result != (size_t)-2)
            return 1;
    }
}

static void list_matches(prompt *p, const completion *c)
{
    sk_buf list = {0}, match = {0};
    size_t room = terminal_width(fileno(p->screen)), used = room;
    for (size_t i = 0; i < completion_count(c); i++) {
        sk_buf_clear(&match);
        size_t width = text_add_printable(&match, sk_slice_str(completion_match(c, i))) + 2;
        bool wraps = used + width > room;
        used = width + (wraps ? 0 : used);
        sk_buf_printf(&list, "%s%s", wraps ? "\n" : "  ", sk_buf_str(&match));
    }
    fprintf(p->screen, "%s\n", sk_buf_str(&list));
    sk_buf_free(&list);
    sk_buf_free(&match);
}

static unsigned char replace_word(prompt *p, completion *c)
{
    int characters = 0;
    for (size_t i = 0; i < c->word.size; i++)
        characters += (c->word.data[i] & 0xc0) != 0x80;
    const char *text = sk_arena_str(&c->arena, c->common);
    if (!text) return CC_ERROR;
    el_deletestr(p->editor, characters);
    return el_insertstr(p->editor, text) ? CC_ERROR : CC_REFRESH;
}

/* Tab indents where there is nothing to complete, and inside a string, as pasted text needs. */
static bool wants_tab(sk_slice line)
{
    bool in_string = false;
    for (size_t i = 0; i < line.size; i++)
        in_string ^= line.data[i] == '\'';
    return in_string || !text_trim(line).size;
}

static unsigned char complete_word(EditLine *editor, int key)
{
    (void)key;
    prompt *p = prompt_of(editor);
    const LineInfo *info = el_line(editor);
    sk_slice line = sk_slice_of(info->buffer, (size_t)(info->cursor - info->buffer));
    if (wants_tab(line)) return el_insertstr(editor, "\t") ? CC_ERROR : CC_REFRESH;

    completion c;
    completion_find(&c, p->shell->session->db, line);
    unsigned char result = CC_REFRESH_BEEP;
    if (completion_count(&c) == 1 || c.common.size > c.word.size) {
        result = replace_word(p, &c);
    } else if (completion_count(&c)) {
        list_matches(p, &c);
        result = CC_REDISPLAY;
    }
    completion_free(&c);
    return result;
}

static void load_history(prompt *p)
{
    const char *path = getenv("SIDEKEY_HISTORY"), *home = getenv("HOME");
    if (path)
        sk_buf_add_str(&p->history_path, path);
    else if (home)
        sk_buf_printf(&p->history_path, "%s/.sidekey_history", home);
    HistEvent event;
    history(p->history, &event, H_SETSIZE, HISTORY_ITEMS);
    history(p->history, &event, H_SETUNIQUE, 1);
    if (p->history_path.size) history(p->history, &event, H_LOAD, sk_buf_str(&p->history_path));
}

/* Ends the history item. The file is written each time, in case the terminal goes away. */
static void remember(prompt *p)
{
    HistEvent event;
    while (p->typed.size && is_blank(p->typed.data[p->typed.size - 1]))
        p->typed.size--;
    if (p->typed.size) history(p->history, &event, H_ENTER, sk_buf_str(&p->typed));
    if (p->typed.size && p->history_path.size)
        history(p->history, &event, H_SAVE, sk_buf_str(&p->history_path));
    sk_buf_clear(&p->typed);
    p->done = 0;
}

static sk_status open_editor(prompt *p, sk_error *err)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* libedit decodes and measures by the locale */
    p->screen = p->shell->session->console.out_is_terminal ? stdout : stderr;
    p->editor = el_init("sidekey", stdin, p->screen, stderr);
    p->history = history_init();
    if (!p->editor || !p->history) return sk_no_memory(err);
    load_history(p);
    el_set(p->editor, EL_CLIENTDATA, p);
    el_set(p->editor, EL_PROMPT, prompt_text);
    el_set(p->editor, EL_GETCFN, read_character);
    el_set(p->editor, EL_SIGNAL, 1);
    el_set(p->editor, EL_EDITOR, "emacs");
    el_set(p->editor, EL_HIST, history, p->history);
    el_set(p->editor, EL_ADDFN, "complete", "Complete a word", complete_word);
    el_set(p->editor, EL_BIND, "^I", "complete", NULL);
    el_set(p->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(p->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(p->editor, NULL);
    return SIDEKEY_OK;
}

/* Runs the whole statements typed so far. A failure drops those behind it. */
static sk_status run_typed(prompt *p, sk_error *err)
{
    shell *sh = p->shell;
    SK_TRY(sk_buf_check(&p->typed, err));
    do {
        SK_TRY(shell_step(sh, sk_slice_skip(sk_buf_slice(&p->typed), p->done), false, err));
        p->done += sh->piece.end;
    } while (!shell_is_idle(sh));
    return SIDEKEY_OK;
}

static sk_status converse(prompt *p, sk_error *err)
{
    session *s = p->shell->session;
    while (!p->shell->quit) {
        int size;
        el_resize(p->editor);
        el_set(p->editor, EL_PREP_TERM, 1); /* libedit would show the prompt first, and lose keys */
        const char *line = el_gets(p->editor, &size);
        fflush(p->screen);
        sk_status status = interrupts_check(&s->interrupts, err);
        if (!status && !line) p->shell->quit = true;
        if (status || !line) {
            console_say(&s->console, "%s", "");
        } else {
            sk_buf_add_str(&p->typed, line);
            status = run_typed(p, err);
            if (status && s->console.out_broken) return status;
            if (status) console_say(&s->console, "Error: %s", err->message);
        }
        interrupts_clear(&s->interrupts);
        if (status || !line || p->shell->piece.kind != PIECE_UNFINISHED) remember(p);
    }
    return SIDEKEY_OK;
}

sk_status prompt_run(shell *sh, sk_error *err)
{
    prompt p = {.shell = sh};
    sk_status status = open_editor(&p, err);
    if (!status) {
        console_say(&sh->session->console, "Sidekey %s on %s. Type .help for help.",
                    SIDEKEY_VERSION, sh->session->store);
        status = converse(&p, err);
    }
    if (p.editor) el_end(p.editor);
    if (p.history) history_end(p.history);
    sk_buf_free(&p.history_path);
    sk_buf_free(&p.typed);
    return status;
}

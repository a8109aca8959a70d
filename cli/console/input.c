#include "console/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "console/text.h"

enum {
    CHUNK = 256 << 10,
    SMALL_WINDOW = 16 << 10, /* parsing this again costs no more than a read */
    LARGEST_STEP = 16 << 20, /* so that a reader's limit is not overshot by much */
    SILENCE_MS = 1000,
    PAUSE_MS = 20,
    LONGEST_CHARACTER = 4,
};

static sk_status seal_window(input *in, sk_error *err)
{
    if (!sk_buf_reserve(&in->text, 1) || in->text.failed) return sk_no_memory(err);
    in->text.data[in->text.size] = '\n';
    return SIDEKEY_OK;
}

static sk_status open_converter(input *in, const char *encoding, sk_error *err)
{
    /* To iconv, "" is the locale's character set, and a suffix such as //IGNORE drops bytes. */
    bool plain = *encoding && !strchr(encoding, '/');
    if (plain) in->converter = iconv_open("UTF-8", encoding);
    if (!plain || (intptr_t)in->converter == -1)
        return sk_fail(err, SIDEKEY_INVALID, "unknown encoding '%s'; 'iconv -l' lists them",
                       encoding);
    in->encoding = encoding;
    return SIDEKEY_OK;
}

sk_status input_open(input *in, interrupts *ctrl_c, const char *path, const char *encoding,
                     sk_error *err)
{
    bool standard = strcmp(path, "-") == 0;
    *in = (input){.name = standard ? "stdin" : path, .line = 1, .interrupts = ctrl_c};
    /* Without O_NONBLOCK, a FIFO would wait here for its writer, deaf to Ctrl-C. */
    in->fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat file;
    if (in->fd < 0 || fstat(in->fd, &file))
        return sk_fail_errno(err, errno, "cannot open %s", in->name);
    if (S_ISREG(file.st_mode)) in->size = (uint64_t)file.st_size;
    if (encoding) SK_TRY(open_converter(in, encoding, err));
    return seal_window(in, err);
}

void input_close(input *in)
{
    if (in->fd > STDIN_FILENO) close(in->fd);
    if (in->encoding) iconv_close(in->converter);
    sk_buf_free(&in->raw);
    sk_buf_free(&in->text);
}

static void drop_front(sk_buf *buf, size_t size)
{
    if (size) memmove(buf->data, buf->data + size, buf->size - size);
    buf->size -= size;
}

/* These two move what they can from `raw` to `text`, and leave a character that is cut short. */
static void validate(input *in)
{
    size_t valid = text_valid_size(sk_buf_slice(&in->raw));
    sk_buf_add(&in->text, sk_slice_of(in->raw.data, valid));
    drop_front(&in->raw, valid);
    in->stuck = in->raw.size >= LONGEST_CHARACTER;
}

static void convert(input *in, bool at_end)
{
    char *from = (char *)in->raw.data;
    size_t left = in->raw.size;
    int failure = E2BIG;
    while (failure == E2BIG && sk_buf_reserve(&in->text, CHUNK)) {
        char *to = (char *)in->text.data + in->text.size;
        size_t room = CHUNK;
        /* With no input, iconv gives up a character that it held back for a combining mark. */
        size_t result = iconv(in->converter, at_end ? NULL : &from, &left, &to, &room);
        failure = result == (size_t)-1 ? errno : 0;
        in->text.size += CHUNK - room;
    }
    drop_front(&in->raw, in->raw.size - left);
    in->stuck = failure == EILSEQ;
}

static sk_status read_chunk(input *in, sk_error *err)
{
    if (!sk_buf_reserve(&in->raw, CHUNK)) return sk_no_memory(err);
    ssize_t size = read(in->fd, in->raw.data + in->raw.size, CHUNK);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return SIDEKEY_OK;
    if (size < 0) return sk_fail_errno(err, errno, "cannot read %s", in->name);
    in->raw.size += (size_t)size;
    in->bytes_read += (size_t)size;
    if (in->encoding)
        convert(in, size == 0);
    else
        validate(in);
    if (size == 0) {
        in->stuck = in->raw.size > 0;
        in->ended = !in->stuck;
    }
    if (!in->begun && in->text.data && in->text.size) {
        in->start = text_mark_size(input_window(in));
        in->begun = true;
    }
    return seal_window(in, err);
}

static sk_status fail_to_decode(input *in, sk_error *err)
{
    in->undecodable = true;
    sk_error_set(err, SIDEKEY_INVALID, "byte 0x%02X is not valid %s", in->raw.data[0],
                 in->encoding ? in->encoding : "UTF-8");
    return input_blame(in, in->line + text_line_ends(input_window(in)), err);
}

sk_status input_more(input *in, sk_error *err)
{
    if (in->stuck) return fail_to_decode(in, err);
    drop_front(&in->text, in->start);
    in->start = 0;
    SK_TRY(seal_window(in, err));

    size_t held = in->text.size;
    size_t goal = held < SMALL_WINDOW ? 0 : held + SK_MIN(held, LARGEST_STEP);
    bool ready;
    SK_TRY(interrupts_wait(&ready, in->interrupts, in->fd, in->silent ? -1 : SILENCE_MS, err));
    in->silent = !ready;
    while (ready) {
        SK_TRY(read_chunk(in, err));
        if (in->ended || in->stuck || in->text.size >= goal) break;
        SK_TRY(interrupts_wait(&ready, in->interrupts, in->fd, PAUSE_MS, err));
    }
    return SIDEKEY_OK;
}

sk_status input_blame(const input *in, uint64_t line, sk_error *err)
{
    sk_error_prefix(err, "%s, line %" PRIu64, in->name, line);
    return err->status;
}

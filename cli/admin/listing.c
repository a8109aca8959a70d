#include "admin/listing.h"

#include "console/text.h"

enum { LISTED = 20 }; /* of each verdict, so that bad values cannot crowd out a fault */

static const sidekey_result_column columns[] = {{"verdict", SIDEKEY_TEXT},
                                                {"subject", SIDEKEY_TEXT},
                                                {"row_key", SIDEKEY_TEXT},
                                                {"detail", SIDEKEY_TEXT},
                                                {"since", SIDEKEY_TIMESTAMP}};

static sk_status begin_listing(listing *l, sk_error *err)
{
    if (l->printer.format) return SIDEKEY_OK;
    return printer_begin(&l->printer, &l->session->console, l->format, columns, SK_COUNT(columns),
                         err);
}

void listing_add(void *context, const sidekey_finding *finding)
{
    listing *l = context;
    if (finding->since && (!l->earliest || finding->since < l->earliest))
        l->earliest = finding->since;
    if (++l->found[SK_MIN(finding->verdict, SIDEKEY_STALE)] > LISTED && !l->all) {
        l->unlisted++;
        return;
    }
    if (!l->status) l->status = begin_listing(l, &l->error);
    sidekey_value row[] = {sidekey_text(sidekey_verdict_name(finding->verdict)),
                           sidekey_text(finding->subject), sidekey_text(finding->key),
                           sidekey_text(finding->detail),
                           printer_time(&l->printer, finding->since)};
    if (!l->status) l->status = printer_row(&l->printer, row, &l->error);
}

/* Programs get a result even if it is empty; people are spared a bare header. */
sk_status listing_end(listing *l, sk_status status, sk_error *err)
{
    if (!status && l->status) {
        *err = l->error;
        status = l->status;
    }
    if (!status && l->format != &table_format) status = begin_listing(l, err);
    return l->printer.format ? printer_end(&l->printer, status, err) : status;
}

void listing_add_faults(sk_buf *out, const sidekey_report *report)
{
    uint64_t faults = report->missing + report->orphans + report->stale;
    if (faults) {
        text_add_count(out, faults, "fault (", "faults (");
        text_add_count(out, report->missing, "missing, ", "missing, ");
        text_add_count(out, report->orphans, "orphan, ", "orphans, ");
        text_add_count(out, report->stale, "stale)", "stale)");
    }
    if (faults && report->outdated) sk_buf_add_str(out, " and ");
    if (report->outdated)
        text_add_count(out, report->outdated, "outdated index", "outdated indexes");
}

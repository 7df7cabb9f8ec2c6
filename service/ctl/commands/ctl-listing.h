/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "ctl-log-source.h"
#include "ctl-ranking.h"

#define CTL_LISTING_ALL G_MAXUINT64

/* Lines that are laid out together. A longer listing is printed as it is read. */
#define CTL_LISTING_PAGE 1000

/* What "log", "log --totals" and "compare" were asked to show. */
typedef struct
{
  CtlOptions *options;
  CtlRanking ranking; /* (owned) but for its limit */
  guint64 limit;
  CtlOptionFlags flags; /* the shared options that it takes beside those of every listing */
  gboolean has_single_thresholds; /* they choose the results to sum, and not the sums */
  gboolean has_percentiles;       /* its totals come with their rows */
  char *log;                      /* (owned) (nullable) as typed */
} CtlListing;

/* Parses the command line: the listing's options and the shared ones, beside @entries. */
gboolean ctl_listing_parse (CtlListing *self,
                            CtlOptions *options,
                            const GOptionEntry *entries,
                            GError **error);

/* Then reads the fields, as those of totals or of single results. */
gboolean ctl_listing_resolve (CtlListing *self, gboolean of_totals, GError **error);

void ctl_listing_clear (CtlListing *self);

/* Says that there was nothing to show, or more than was shown. */
void ctl_listing_report (const CtlListing *self, guint64 n_shown, gboolean has_more);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CtlListing, ctl_listing_clear)

/* "perfqctl log --totals". @step (nullable) is as typed. */
gboolean ctl_history_print (const CtlListing *listing, const char *step, GError **error);

/* "perfqctl log --id". @id is as typed. */
gboolean ctl_query_print (const CtlListing *listing, const char *id, GError **error);

/* "perfqctl log --by". */
gboolean ctl_labels_print (const CtlListing *listing, const char *key, GError **error);

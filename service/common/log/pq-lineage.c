/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pq-lineage.h"

#include "pq-log-parse.h"

/* A transaction of a few milliseconds. */
#define PAGE_ROWS 4096

/* A start is worked out from two clocks, so a child's may seem a little before its parent's. */
#define CLOCK_ERROR_NS 1000000

#define SELECT_LINKS                                                                               \
  "SELECT id, start_ns, app, pid, query_id, parent_query_id, labels FROM query_log "               \
  "WHERE id BETWEEN ?1 AND ?2 ORDER BY id LIMIT " G_STRINGIFY (PAGE_ROWS)

typedef struct Node Node;

struct Node
{
  gint64 row;
  gint64 start_ns;
  const char *app; /* equal names are equal pointers */
  guint64 id;
  guint64 parent_id;
  Node *parent;      /* (nullable) */
  const char *value; /* (nullable) */
  guint32 pid;
  guint16 labels; /* a bit for each of the filter's */
  guint8 is_orphan;
};

struct _PqLineage
{
  GArray *nodes;       /* (owned) of Node, by row */
  GStringChunk *texts; /* (owned) */
  guint32 all_labels;
};

static void
read_labels (PqLineage *self, Node *node, const char *json, const PqFilter *filter, const char *key)
{
  g_auto (GStrv) pairs = pq_log_parse_labels (json);

  for (GStrv pair = pairs; pair != NULL && *pair != NULL; pair += 2)
    {
      if (g_strcmp0 (pair[0], key) == 0)
        node->value = g_string_chunk_insert_const (self->texts, pair[1]);

      /* The filter's have lost their outer spaces too. */
      for (gsize i = 0; i < filter->n_labels; i++)
        if (g_str_equal (g_strstrip (pair[0]), filter->labels[i][0]) &&
            g_str_equal (g_strstrip (pair[1]), filter->labels[i][1]))
          node->labels |= 1U << i;
    }
}

static void
add_node (PqLineage *self, sqlite3_stmt *line, const PqFilter *filter, const char *key)
{
  const char *labels = pq_column_text (line, 6);
  Node node = {
    .row = sqlite3_column_int64 (line, 0),
    .start_ns = sqlite3_column_int64 (line, 1),
    .app = g_string_chunk_insert_const (self->texts, pq_column_text (line, 2)),
    .pid = (guint32) sqlite3_column_int64 (line, 3),
    .id = (guint64) sqlite3_column_int64 (line, 4),
    .parent_id = (guint64) sqlite3_column_int64 (line, 5),
  };

  if (!pq_filter_accepts_app (filter, node.app, node.pid))
    return;
  if ((key != NULL || filter->n_labels > 0) && !g_str_equal (labels, "{}"))
    read_labels (self, &node, labels, filter, key);
  g_array_append_val (self->nodes, node);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int
compare_ids (const Node *a, const Node *b)
{
  return ORDER (a->pid, b->pid) ?: ORDER ((guintptr) a->app, (guintptr) b->app) ?: ORDER (a->id, b->id);
}

static int
compare_ids_and_starts (gconstpointer first, gconstpointer second)
{
  const Node *a = *(Node *const *) first;
  const Node *b = *(Node *const *) second;

  return compare_ids (a, b) ?: ORDER (a->start_ns, b->start_ns);
}

/* Ids begin again in a later process of the same pid, so it is the latest to start before. */
static Node *
find_parent (GPtrArray *by_id, const Node *child)
{
  const Node *wanted =
      &(Node){ .pid = child->pid,
               .app = child->app,
               .id = child->parent_id,
               .start_ns = MIN (child->start_ns, G_MAXINT64 - CLOCK_ERROR_NS) + CLOCK_ERROR_NS };
  guint low = 0;
  guint high = by_id->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (compare_ids_and_starts (&by_id->pdata[middle], &wanted) <= 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low > 0 && compare_ids (by_id->pdata[low - 1], wanted) == 0 ? by_id->pdata[low - 1] : NULL;
}

/* Hands labels down the line of @node. An application could claim a circle of parents, which is cut
 * where it closes. A node is done once its parent's id is 0, and under way while its own is. */
static void
inherit_labels (Node *node, GPtrArray *line)
{
  for (; node != NULL && node->parent_id != 0; node = node->parent)
    {
      node->id = 0;
      g_ptr_array_add (line, node);
      if (node->parent != NULL && node->parent->id == 0 && node->parent->parent_id != 0)
        node->parent = NULL;
    }

  while (line->len > 0)
    {
      node = g_ptr_array_remove_index (line, line->len - 1);
      node->parent_id = 0;
      node->is_orphan = node->parent == NULL || node->parent->is_orphan;
      if (node->parent == NULL)
        continue;
      node->labels |= node->parent->labels;
      node->value = node->value ?: node->parent->value;
    }
}

static void
link_nodes (PqLineage *self)
{
  g_autoptr (GPtrArray) by_id = g_ptr_array_sized_new (self->nodes->len);
  g_autoptr (GPtrArray) line = g_ptr_array_new ();
  Node *nodes = (Node *) self->nodes->data;

  for (guint i = 0; i < self->nodes->len; i++)
    g_ptr_array_add (by_id, &nodes[i]);
  g_ptr_array_sort (by_id, compare_ids_and_starts);

  for (guint i = 0; i < self->nodes->len; i++)
    if (nodes[i].parent_id != 0)
      nodes[i].parent = find_parent (by_id, &nodes[i]);
  for (guint i = 0; i < self->nodes->len; i++)
    inherit_labels (&nodes[i], line);
}

PqLineage *
pq_lineage_read (PqLogFile *file, const PqFilter *filter, const char *key, GError **error)
{
  g_autoptr (sqlite3_stmt) line = pq_log_file_prepare (file, SELECT_LINKS, error);
  g_autoptr (PqLineage) self = g_new (PqLineage, 1);
  gint64 last_row = 0;
  guint n_read = PAGE_ROWS;

  *self = (PqLineage){ g_array_new (FALSE, FALSE, sizeof (Node)), g_string_chunk_new (4096),
                       (1U << filter->n_labels) - 1 };
  if (line == NULL)
    return NULL;

  while (n_read == PAGE_ROWS)
    {
      sqlite3_bind_int64 (line, 1, last_row + 1);
      sqlite3_bind_int64 (line, 2, file->last_id);
      for (n_read = 0; sqlite3_step (line) == SQLITE_ROW; n_read++)
        {
          last_row = sqlite3_column_int64 (line, 0);
          add_node (self, line, filter, key);
        }
      if (!pq_log_file_finish (file, line, error))
        return NULL;
    }

  link_nodes (self);
  return g_steal_pointer (&self);
}

void
pq_lineage_free (PqLineage *self)
{
  g_array_unref (self->nodes);
  g_string_chunk_free (self->texts);
  g_free (self);
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  return ORDER (((const Node *) a)->row, ((const Node *) b)->row);
}

/* An unknown row has no parent and no labels. */
static const Node *
find_node (const PqLineage *self, gint64 row)
{
  static const Node unknown;
  guint index;

  if (!g_array_binary_search (self->nodes, &(Node){ row }, compare_rows, &index))
    return &unknown;
  return &g_array_index (self->nodes, Node, index);
}

gint64
pq_lineage_get_parent (const PqLineage *self, gint64 row)
{
  const Node *parent = find_node (self, row)->parent;

  return parent != NULL ? parent->row : 0;
}

gboolean
pq_lineage_is_orphan (const PqLineage *self, gint64 row)
{
  return find_node (self, row)->is_orphan;
}

static int
compare_starts (gconstpointer first, gconstpointer second)
{
  return ORDER ((*(Node *const *) first)->start_ns, (*(Node *const *) second)->start_ns);
}

GArray *
pq_lineage_list_descendants (const PqLineage *self, gint64 row)
{
  g_autoptr (GHashTable) children =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  GArray *found = g_array_new (FALSE, FALSE, sizeof (PqDescendant));
  const Node *top = find_node (self, row);

  for (guint i = 0; i < self->nodes->len; i++)
    {
      Node *node = &g_array_index (self->nodes, Node, i);

      if (node->parent == NULL || node->pid != top->pid)
        continue;
      if (!g_hash_table_contains (children, node->parent))
        g_hash_table_insert (children, node->parent, g_ptr_array_new ());
      g_ptr_array_add (g_hash_table_lookup (children, node->parent), node);
    }

  for (guint next = 0; next <= found->len; next++)
    {
      const Node *parent =
          next == 0 ? top : find_node (self, g_array_index (found, PqDescendant, next - 1).row);
      GPtrArray *own = g_hash_table_lookup (children, parent);

      if (own == NULL)
        continue;
      g_ptr_array_sort (own, compare_starts);
      for (guint i = 0; i < own->len; i++)
        g_array_append_vals (found, &(PqDescendant){ ((Node *) own->pdata[i])->row, parent->row },
                             1);
    }
  return found;
}

gboolean
pq_lineage_has_labels (const PqLineage *self, gint64 row)
{
  return find_node (self, row)->labels == self->all_labels;
}

const char *
pq_lineage_get_value (const PqLineage *self, gint64 row)
{
  return find_node (self, row)->value;
}

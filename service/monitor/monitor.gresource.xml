<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<gresources>
  <gresource prefix="/org/perfq/Monitor">
    <file alias="style.css">ui/style.css</file>
    <file alias="gtk/help-overlay.ui">ui/help-overlay.ui</file>
    <file>ui/banner.ui</file>
    <file>ui/charts.ui</file>
    <file>ui/choice-item.ui</file>
    <file>ui/dearest-list.ui</file>
    <file>ui/detail.ui</file>
    <file>ui/footer.ui</file>
    <file>ui/history.ui</file>
    <file>ui/live.ui</file>
    <file>ui/name.ui</file>
    <file>ui/names.ui</file>
    <file>ui/notice.ui</file>
    <file>ui/period-bar.ui</file>
    <file>ui/picker.ui</file>
    <file>ui/profile.ui</file>
    <file>ui/sidebar.ui</file>
    <file>ui/table-bar.ui</file>
    <file>ui/table.ui</file>
    <file>ui/top.ui</file>
    <file>ui/window.ui</file>
  </gresource>
  <gresource prefix="/org/perfq/Monitor/icons/scalable/apps">
    <file alias="perfq-chart-symbolic.svg">icons/perfq-chart-symbolic.svg</file>
    <file alias="perfq-top-symbolic.svg">icons/perfq-top-symbolic.svg</file>
    <file>org.perfq.Monitor-symbolic.svg</file>
    <file>org.perfq.Monitor.svg</file>
  </gresource>
</gresources>

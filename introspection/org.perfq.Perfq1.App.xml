<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<node>
  <!--
    org.perfq.Perfq1.App:
    @short_description: One connected application

    On `/org/perfq/Perfq1/apps/N`, beside `org.perfq.Perfq1.Control`, for as long as the
    application is connected. A running service never uses a number twice. A process that connects
    several `PerfEventsCounters` has an object for each. When a descendant takes the connection over,
    the application gets a new object, and keeps its settings and counts.

    The counts run from when the application first connected, across restarts of the service.
    They are brought up to date four times a second, and whenever the application syncs.
    With more than 32 applications, `PropertiesChanged` for this interface may come some seconds
    after a change of list. The properties themselves are current.
  -->
  <interface name="org.perfq.Perfq1.App">
    <!--
      ProbeEvents:
      @options: None so far.
      @events: As in `EventStatus`, for every event of the catalogue.

      Has the application try each event, whatever its list, and close it again. Needs the same
      authority as its `org.perfq.Perfq1.Control`. Fails with `org.freedesktop.DBus.Error.Timeout`
      if the application has not answered in five seconds.
    -->
    <method name="ProbeEvents">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="events" type="aa{sv}" direction="out"/>
    </method>

    <!-- Name: What it calls itself, in 255 bytes at most. Processes may share a name. -->
    <property name="Name" type="s" access="read"/>

    <!-- Pid: The process that has the connection, according to the bus; 0 if it cannot tell. -->
    <property name="Pid" type="u" access="read"/>

    <!-- Processes: How many living processes share the connection: that one and those forked. -->
    <property name="Processes" type="u" access="read"/>

    <!--
      Pids:

      Those processes in ascending order, as the application claims them, but for any that has no
      pid in the service's namespace.
    -->
    <property name="Pids" type="au" access="read"/>

    <!-- Uid: Its user, according to the bus. -->
    <property name="Uid" type="u" access="read"/>

    <!-- LibraryVersion: The version of its libperfq. -->
    <property name="LibraryVersion" type="s" access="read"/>

    <!--
      EventStatus:

      What the application found when it last opened each event of its list, in the list's order.
      More keys may be added.

      `name` (s), `unit` (s), `scale` (d): a count times the scale is in the unit, which is empty
      for a plain count.

      `description` (s): only of an `app-` event, which the application describes itself.

      `status` (s): `counted` if the event works; `not-counted` until a query has tried it;
      otherwise `unsupported`, `denied` or `no-descriptors`.

      `flags` (as): any of `user-only`, `machine-wide` and `stand-in`.

      `reason` (s): the cause of that status or those flags, and the way out. Absent when there is
      nothing to explain.

      `cause` (s): the same cause as a word for programs, such as `no-pmu` or `seccomp`; more may be
      added. Absent when the event was opened as asked, and from library 0.1.
    -->
    <property name="EventStatus" type="aa{sv}" access="read"/>

    <!-- SettingsError: Why it refused the last event list that it was sent; else empty. -->
    <property name="SettingsError" type="s" access="read"/>

    <!-- Descriptors: The descriptors that counting held open in the process `Pid` at its last report. -->
    <property name="Descriptors" type="u" access="read"/>

    <!--
      ResultsMade:

      Always `ResultsDelivered` plus `ResultsDropped`: a result that is still in the application's
      queue is in none of the three.
    -->
    <property name="ResultsMade" type="t" access="read"/>

    <!-- ResultsDelivered: The results that reached the service. -->
    <property name="ResultsDelivered" type="t" access="read"/>

    <!-- ResultsDropped: Those that met a full queue, or were under way when a connection broke. -->
    <property name="ResultsDropped" type="t" access="read"/>
  </interface>
</node>

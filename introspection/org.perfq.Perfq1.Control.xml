<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<node>
  <!--
    org.perfq.Perfq1.Control:
    @short_description: What is counted

    On `/org/perfq/Perfq1` and on each application, `/org/perfq/Perfq1/apps/N`, of the bus name
    `org.perfq.Perfq1`. The root is an `org.freedesktop.DBus.ObjectManager` for the applications.

    An application has one value for each setting, and the last writer wins: its own code, its
    object, or the root. The root writes to every application, and gives the settings named in
    `Overrides` to each later one when it first connects. An application's properties show what
    it reports to be in force.

    Each method replies once every application concerned has applied the change, so that its next
    query uses it, or else after one second. `pending` is the number that had not. They apply it
    when they next run, unless they refused it: see `SettingsError` of `org.perfq.Perfq1.App`.

    The root's methods, and those of another user's application, need the polkit action
    `org.perfq.Perfq1.control`, unless the caller is the superuser or the service's own user.
    polkit asks for a password only if the call has the flag `ALLOW_INTERACTIVE_AUTHORIZATION`.
    A caller must stay on the bus until it has the reply, or it may not be identified.

    The bus name can change owner while the service runs on, with the same objects and counts.
    `since-ns` in the reply to `GetStatistics` tells that from a restart.

    The errors of all interfaces are `org.perfq.Perfq1.Error.` followed by `InvalidEventList`,
    `InvalidArgument`, `NotAuthorized`, `NotFound`, `LimitExceeded` or `UnsupportedFormat`.
    Any call can fail with `LimitExceeded` while too many are waiting, and can then be repeated. A
    call on an application that leaves before it has answered fails with `NotFound`.
  -->
  <interface name="org.perfq.Perfq1.Control">
    <!--
      SetEnabled:
      @enabled: Whether to count. Switching off closes every descriptor.
      @pending: The applications that have not applied it.
    -->
    <method name="SetEnabled">
      <arg name="enabled" type="b" direction="in"/>
      <arg name="pending" type="u" direction="out"/>
    </method>

    <!--
      SetEvents:
      @list: Events and presets, separated by commas, as in `perf stat -e`. Empty means `all`.
      @pending: The applications that have not applied it.

      A bad list is refused whole with `InvalidEventList`, and the old one stays. Each application
      resolves the names for itself. When called on an application that then refuses the list,
      this fails in the same way.
    -->
    <method name="SetEvents">
      <arg name="list" type="s" direction="in"/>
      <arg name="pending" type="u" direction="out"/>
    </method>

    <!--
      SetSampleEvery:
      @sample_every: Count one root query in this many, with its children. At least 1.
      @pending: The applications that have not applied it.
    -->
    <method name="SetSampleEvery">
      <arg name="sample_every" type="u" direction="in"/>
      <arg name="pending" type="u" direction="out"/>
    </method>

    <!--
      Reset:
      @pending: The applications that have not applied it.

      Restores the settings that each application had when it first connected. On the root, it
      also empties `Overrides`.
    -->
    <method name="Reset">
      <arg name="pending" type="u" direction="out"/>
    </method>

    <!-- Enabled: Whether queries are counted. -->
    <property name="Enabled" type="b" access="read"/>

    <!-- Events: The events' names as results give them, with presets expanded. -->
    <property name="Events" type="as" access="read"/>

    <!-- EventList: The same with its braces, in the form that `SetEvents` takes. -->
    <property name="EventList" type="s" access="read"/>

    <!-- SampleEvery: One root query in this many is counted. -->
    <property name="SampleEvery" type="u" access="read"/>

    <!--
      Overrides:

      Which of `Enabled`, `Events` and `SampleEvery` the root has been given since the last
      `Reset`. It shows the library's defaults for the others, and leaves them to each
      application. Always empty on an application.
    -->
    <property name="Overrides" type="as" access="read"/>
  </interface>
</node>

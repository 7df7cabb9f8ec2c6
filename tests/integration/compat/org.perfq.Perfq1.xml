<node>
  <interface name="org.perfq.Perfq1.App">
    <method name="ProbeEvents">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="events" type="aa{sv}" direction="out" />
    </method>
    <property name="Name" type="s" access="read" />
    <property name="Pid" type="u" access="read" />
    <property name="Processes" type="u" access="read" />
    <property name="Pids" type="au" access="read" />
    <property name="Uid" type="u" access="read" />
    <property name="LibraryVersion" type="s" access="read" />
    <property name="EventStatus" type="aa{sv}" access="read" />
    <property name="SettingsError" type="s" access="read" />
    <property name="Descriptors" type="u" access="read" />
    <property name="ResultsMade" type="t" access="read" />
    <property name="ResultsDelivered" type="t" access="read" />
    <property name="ResultsDropped" type="t" access="read" />
  </interface>
  <interface name="org.perfq.Perfq1.Collector">
    <method name="Register">
      <arg name="name" type="s" direction="in" />
      <arg name="format" type="u" direction="in" />
      <arg name="state" type="a{sv}" direction="in" />
      <arg name="app" type="o" direction="out" />
      <arg name="settings" type="a{sv}" direction="out" />
    </method>
    <method name="Submit">
      <arg name="state" type="a{sv}" direction="in" />
      <arg name="records" type="ay" direction="in">
        <annotation name="org.gtk.GDBus.C.ForceGVariant" value="true" />
      </arg>
    </method>
    <signal name="Configure">
      <arg name="settings" type="a{sv}" />
    </signal>
  </interface>
  <interface name="org.perfq.Perfq1.Control">
    <method name="SetEnabled">
      <arg name="enabled" type="b" direction="in" />
      <arg name="pending" type="u" direction="out" />
    </method>
    <method name="SetEvents">
      <arg name="list" type="s" direction="in" />
      <arg name="pending" type="u" direction="out" />
    </method>
    <method name="SetSampleEvery">
      <arg name="sample_every" type="u" direction="in" />
      <arg name="pending" type="u" direction="out" />
    </method>
    <method name="Reset">
      <arg name="pending" type="u" direction="out" />
    </method>
    <property name="Enabled" type="b" access="read" />
    <property name="Events" type="as" access="read" />
    <property name="EventList" type="s" access="read" />
    <property name="SampleEvery" type="u" access="read" />
    <property name="Overrides" type="as" access="read" />
  </interface>
  <interface name="org.perfq.Perfq1.Results">
    <signal name="QueryFinished">
      <arg name="app" type="s" />
      <arg name="name" type="s" />
      <arg name="wall_ns" type="t" />
      <arg name="values" type="a{st}" />
      <arg name="details" type="a{sv}" />
    </signal>
    <method name="Subscribe">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="subscription" type="u" direction="out" />
      <arg name="info" type="a{sv}" direction="out" />
    </method>
    <method name="Acknowledge">
      <arg name="subscription" type="u" direction="in" />
    </method>
    <method name="Unsubscribe">
      <arg name="subscription" type="u" direction="in" />
    </method>
    <signal name="Batch">
      <arg name="subscription" type="u" />
      <arg name="dropped" type="t" />
      <arg name="tables" type="aa{sv}" />
    </signal>
    <method name="GetStatistics">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="rows" type="aa{sv}" direction="out" />
      <arg name="info" type="a{sv}" direction="out" />
    </method>
    <method name="GetStatisticsTable">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="table" type="a{sv}" direction="out" />
      <arg name="info" type="a{sv}" direction="out" />
    </method>
    <method name="ResetStatistics">
      <arg name="options" type="a{sv}" direction="in" />
    </method>
    <method name="FlushLog" />
    <method name="ListRunningQueries">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="queries" type="aa{sv}" direction="out" />
      <arg name="info" type="a{sv}" direction="out" />
    </method>
    <method name="ListApps">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="groups" type="aa{sv}" direction="out" />
    </method>
    <method name="ListEvents">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="events" type="aa{sv}" direction="out" />
    </method>
    <method name="ListPresets">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="presets" type="aa{sv}" direction="out" />
    </method>
    <method name="ListMetrics">
      <arg name="options" type="a{sv}" direction="in" />
      <arg name="metrics" type="aa{sv}" direction="out" />
    </method>
    <property name="Version" type="s" access="read" />
    <property name="ResultsReceived" type="t" access="read" />
    <property name="ResultsDropped" type="t" access="read" />
    <property name="SignalsNotSent" type="t" access="read" />
    <property name="RefusedApps" type="aa{sv}" access="read" />
    <property name="LogPath" type="s" access="read" />
    <property name="LogRowsWritten" type="t" access="read" />
    <property name="LogRowsRateLimited" type="t" access="read" />
    <property name="LogRowsFailed" type="t" access="read" />
    <property name="LogError" type="s" access="read" />
  </interface>
</node>

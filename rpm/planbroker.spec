# For Fedora 42 and later, where rpm itself makes the account from the sysusers.d file.
%bcond window 1

Name:           planbroker
Version:        0.2.0
Release:        1%{?dist}
Summary:        Privilege broker that runs approved plans of commands

License:        MIT
# The archive that "meson dist" makes
Source0:        %{name}-%{version}.tar.xz

BuildRequires:  gcc
BuildRequires:  gettext
BuildRequires:  meson >= 1.0.0
BuildRequires:  pam-devel
BuildRequires:  pkgconfig(gio-unix-2.0) >= 2.74
BuildRequires:  pkgconfig(json-glib-1.0) >= 1.6
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libseccomp)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(polkit-gobject-1) >= 121
BuildRequires:  systemd-rpm-macros
%if %{with window}
BuildRequires:  pkgconfig(libadwaita-1) >= 1.5
%endif

Requires:       dbus-common
Requires:       diffutils
Requires:       pam
# polkit brings pkexec, so sudo is optional.
Requires:       polkit >= 121
Requires:       systemd
Recommends:     bubblewrap
Suggests:       sudo

%description
planbroker takes a tree of commands from an unprivileged program such as an AI
agent, has polkit authorize each step, shows the whole tree to the person who
approves it, and runs exactly that tree through sudo or pkexec. It adds no
shell, and records every step in the journal.

%if %{with window}
%package gtk
Summary:        Desktop window for approving plans
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       hicolor-icon-theme

%description gtk
A window that notifies you of a waiting plan, shows its steps and diffs, and
lets you approve, deny, follow and undo it. It has no privileges.
%endif

%prep
%autosetup

%build
%meson -Dpam_stack=fedora -Dwindow=%{?with_window:enabled}%{!?with_window:disabled}
%meson_build

%install
%meson_install
ln -sfr %{buildroot}%{_bindir}/planctl %{buildroot}%{_libexecdir}/%{name}/shim/sudo
ln -sfr %{buildroot}%{_bindir}/planctl %{buildroot}%{_libexecdir}/%{name}/shim/sudoedit
install -d -m 0700 %{buildroot}%{_sharedstatedir}/%{name}

%check
%meson_test

%post
%systemd_post %{name}.service

%preun
%systemd_preun %{name}.service

# No restart after an upgrade: the daemon exits when idle, and may be running that very upgrade.
%postun
%systemd_postun %{name}.service

%files
%license LICENSE
%doc %{_docdir}/%{name}/
%dir %{_sysconfdir}/%{name}
%config(noreplace) %{_sysconfdir}/%{name}/%{name}.conf
%config(noreplace) %{_sysconfdir}/pam.d/%{name}
%config(noreplace) %{_sysconfdir}/pam.d/%{name}-session
%dir %{_sysconfdir}/needrestart
%dir %{_sysconfdir}/needrestart/restart.d
%config(noreplace) %{_sysconfdir}/needrestart/restart.d/%{name}.service
%dir %attr(0750,root,root) %{_sysconfdir}/sudoers.d
%config(noreplace) %attr(0440,root,root) %{_sysconfdir}/sudoers.d/%{name}
%{_bindir}/planctl
%{_libexecdir}/%{name}/
%{_unitdir}/%{name}.service
%{_sysusersdir}/%{name}.conf
%{_journalcatalogdir}/%{name}.catalog
%{_datadir}/%{name}/
%{_datadir}/dbus-1/interfaces/org.planbroker.Broker1.xml
%{_datadir}/dbus-1/system-services/org.planbroker.Broker1.service
%{_datadir}/dbus-1/system.d/org.planbroker.Broker1.conf
%{_datadir}/polkit-1/actions/org.planbroker.policy
%{_datadir}/polkit-1/rules.d/50-%{name}.rules
%{_datadir}/polkit-1/rules.d/zz-%{name}-inspect.rules
%{bash_completions_dir}/planctl
%{fish_completions_dir}/planctl.fish
%{zsh_completions_dir}/_planctl
%{_mandir}/man1/planctl.1*
%{_mandir}/man5/%{name}-plan.5*
%{_mandir}/man5/%{name}.conf.5*
%{_mandir}/man7/%{name}-programs.7*
%{_mandir}/man8/planbrokerd.8*
%dir %attr(0700,planbroker,planbroker) %{_sharedstatedir}/%{name}

%if %{with window}
%files gtk
%config(noreplace) %{_sysconfdir}/xdg/autostart/org.planbroker.Review.Watch.desktop
%{_bindir}/planbroker-review
%{_datadir}/applications/org.planbroker.Review.desktop
%{_datadir}/dbus-1/services/org.planbroker.Review.service
%{_datadir}/dbus-1/system.d/org.planbroker.Window.conf
%{_datadir}/icons/hicolor/*/apps/org.planbroker.Review*.svg
%{_datadir}/metainfo/org.planbroker.Review.metainfo.xml
%{_mandir}/man1/planbroker-review.1*
%endif

%changelog
* Sat Jan 02 2027 The planbroker authors <maintainers@planbroker.invalid> - 0.2.0-1
- Update to 0.2.0, and add the subpackage planbroker-gtk

* Fri Dec 25 2026 The planbroker authors <maintainers@planbroker.invalid> - 0.1.0-1
- Initial package

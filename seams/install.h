// The extensions that every engine starts with. Each adds its builtins and its handlers here, and
// makes its state only when it is first used.
#pragma once

namespace mj {

class Runtime;

// Those that intercept calls, from the outermost in.
void InstallTracing(Runtime& runtime);
void InstallAutomaticCaching(Runtime& runtime);
void InstallMemo(Runtime& runtime);
void InstallTabling(Runtime& runtime);
void InstallAnnotations(Runtime& runtime);
void InstallGuardedEvaluation(Runtime& runtime);

void InstallSpaces(Runtime& runtime);
void InstallNativeSpaces(Runtime& runtime);
void InstallSnapshots(Runtime& runtime);
void InstallLimits(Runtime& runtime);
void InstallThreads(Runtime& runtime);
void InstallExplain(Runtime& runtime);
void InstallLibraries(Runtime& runtime);
void InstallPlugins(Runtime& runtime);
void InstallCompiledLibraries(Runtime& runtime);
void InstallConformance(Runtime& runtime);
void InstallMeters(Runtime& runtime);
void InstallPythonSupport(Runtime& runtime);

}  // namespace mj
